"""Rounds: one question to several members, revisited and decided."""

from collections.abc import Iterator, Sequence
from typing import Any

from relay.client.calls import Calls
from relay.client.errors import TimedOut
from relay.client.files import Attach, write_with_files
from relay.client.read_marker import Marker, seconds_of
from relay.client.shapes import Decision, Round


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Rounds:
    def __init__(self, calls: Calls, marker: Marker) -> None:
        self._calls = calls
        self._marker = marker

    def open(
        self,
        content: str,
        to: str | Sequence[str],
        *,
        wait: bool | float = False,
        sealed: bool | None = None,
        deadline_seconds: int | None = None,
        max_words: int | None = None,
        title: str | None = None,
        max_revisits: int | None = None,
        revisit_needs_approval: bool | None = None,
        attach: Attach = (),
        by_person: bool = False,
        key: str | None = None,
    ) -> Round:
        """Sealed and for ten minutes, unless told otherwise. `wait` is True, or the most seconds to wait."""
        opened = write_with_files(
            self._calls,
            "rounds",
            key,
            attach,
            content=content,
            to=as_list(to),
            sealed=sealed,
            deadline_seconds=deadline_seconds,
            max_words=max_words,
            title=title,
            max_revisits=max_revisits,
            revisit_needs_approval=revisit_needs_approval,
            by_person=by_person or None,
        )
        return Round.read(opened) if wait is False else self.wait(opened["round_id"], seconds_of(wait))

    def get(self, round_id: int, *, timeout: float | None = 0) -> Round:
        """With its answers so far, once it has ended or `timeout` has passed. It marks nothing as read."""
        found = self._calls.hold(f"/rounds/{round_id}", _has_ended, timeout, until="ended")
        ids = sorted(seat["reply_entry_id"] for seat in found["members"] if "reply_entry_id" in seat)
        return Round.read(found | {"answers": self._entries(round_id, ids)})

    def _entries(self, round_id: int, ids: Sequence[int]) -> Sequence[Any]:
        """A page of the thread at a time. Each begins at an answer, so talk between them costs none."""
        found = []
        while ids:
            span = {"thread_id": round_id, "order": "oldest", "after": ids[0] - 1, "before": ids[-1] + 1}
            page = self._calls.get("/entries", **span)
            found += [each for each in page["entries"] if each["entry_id"] in ids]
            ids = [each for each in ids if page["has_more"] and each > page["entries"][-1]["entry_id"]]
        return found

    def wait(self, round_id: int, timeout: float | None = None) -> Round:
        """The round once it has ended. Its answers then count as read."""
        round = self.get(round_id, timeout=timeout)
        if not round.has_ended:
            raise TimedOut(f"Round {round_id} has not ended in {timeout} s.", round_id)
        self._marker.mark_round(round)
        return round

    def list(self) -> Iterator[Round]:
        """Newest first, without their answers."""
        return map(Round.read, self._calls.pages("/rounds", "before", "round_id"))

    def skip(self, round_id: int, name: str) -> Round:
        return Round.read(self._calls.change("POST", f"/rounds/{round_id}/skips", {"name": name}))

    def cancel(self, round_id: int) -> Round:
        """Skip all who still owe an answer, and drop a revisit that awaits approval."""
        return Round.read(self._calls.change("POST", f"/rounds/{round_id}/cancel"))

    def revisit(self, round_id: int, reason: str, *, key: str | None = None) -> Round:
        return self._as_convener(round_id, "revisit", key, reason=reason)

    def approve(self, round_id: int, *, refuse: bool = False, request: int | None = None) -> Round:
        """With `request`, only if that entry is still the one that awaits approval."""
        path = f"/rounds/{round_id}/{'refuse' if refuse else 'approve'}"
        return Round.read(self._calls.change("POST", path, request_entry_id=request))

    def decide(
        self, round_id: int, decision: str, *, dissent: str | None = None, key: str | None = None
    ) -> Round:
        return self._as_convener(round_id, "decision", key, decision=decision, dissent=dissent or None)

    def decisions(self, words: str | None = None) -> Iterator[Decision]:
        """Newest first, with the `advice` of councils on which nobody has decided."""
        return map(Decision.read, self._calls.pages("/decisions", "before", q=words))

    def brief(self, round_id: int) -> str:
        """The round as Markdown: question, coverage, answers and decision."""
        return b"".join(self._calls.connection.lines(self._calls.path(f"/rounds/{round_id}/brief"))).decode()

    def _as_convener(self, round_id: int, action: str, key: str | None, **fields: object) -> Round:
        path, session_id = f"/rounds/{round_id}/{action}", self._calls.saved.session_id
        return Round.read(self._calls.write(path, key, session_id=session_id, **fields))


def _has_ended(round: Any) -> bool:
    return Round.read(round).has_ended
