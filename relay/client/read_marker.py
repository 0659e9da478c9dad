"""A name's read marker, which the relay keeps."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, Literal

from relay.client.calls import PAGE, Calls
from relay.client.home import Home
from relay.client.shapes import Council, Entry, Round, Unread

Scope = Literal["all", "addressed", "owed", "inbox"]

_IDS_PER_CALL = 1000


def seconds_of(wait: bool | float) -> float | None:
    return None if wait is True else wait


class Marker:
    def __init__(self, calls: Calls, home: Home) -> None:
        self._calls = calls
        self._home = home

    def send_position(self) -> None:
        """Tell the relay what `state.json` says was read. Sending it twice does no harm."""
        saved = self._calls.saved
        if saved.position or saved.seen:
            self._send(saved.seen, through=saved.position)
            saved.position, saved.seen = 0, []
            with self._home.if_writable(), self._home.changing() as state:
                kept = state.name(saved.session_id)
                kept.position, kept.seen = 0, []

    def unread(
        self, scope: Scope, limit: int, timeout: float | None, during_pause: bool, after: int
    ) -> Unread:
        with self._calls.patiently(float("inf") if timeout is None else timeout):
            self.send_position()
            page = self._pages(scope, limit, timeout, during_pause, after)
            if scope == "inbox" and page["has_more"]:
                # What is unread gets the places first, so that questions left open cannot hide it for good.
                start = self._calls.extras.pop("pings", None)
                pings = self._pages("addressed", limit, 0, during_pause, after, start)["entries"]
                by_id = {each["entry_id"]: each for each in pings + page["entries"]}
                page["entries"] = [by_id[each] for each in sorted(list(by_id)[:limit])]
        return Unread.read(page)

    def _pages(
        self,
        scope: Scope,
        limit: int,
        timeout: float | None,
        during_pause: bool,
        after: int,
        start: Any = None,
    ) -> Any:
        path = f"{self._calls.own}/unread"
        query = {"scope": scope, "pause": "ignore" if during_pause else None}
        first: dict[str, Any] = {**query, "after": after or None, "limit": min(limit, PAGE)}
        page = start or self._calls.hold(path, itemgetter("entries"), timeout, **first)
        entries = list(page["entries"])
        while page["has_more"] and page["entries"] and (left := limit - len(entries)):
            page = self._calls.get(path, **query, after=entries[-1]["entry_id"], limit=min(left, PAGE))
            entries += page["entries"]
        return page | {"entries": entries}

    def mark(self, entries: Iterable[Entry]) -> None:
        if entry_ids := [each.entry_id for each in entries]:
            self.send_position()
            self._send(entry_ids)

    def mark_round(self, round: Round) -> None:
        self.send_position()
        shown = {"round_id": round.round_id, "revision": round.revision}
        self._send([each.entry_id for each in round.answers], round=shown)

    def mark_council(self, council: Council) -> None:
        self.send_position()
        self._send([], council_id=council.council_id)

    def _send(self, entry_ids: list[int], **more: object) -> None:
        for start in range(0, len(entry_ids) or 1, _IDS_PER_CALL):
            body = {"entry_ids": entry_ids[start : start + _IDS_PER_CALL], **more}
            self._calls.call("POST", f"{self._calls.own}/read", body)
