"""Councils: a question that the relay takes through an agenda's steps."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from relay.client.calls import Calls, given
from relay.client.errors import TimedOut
from relay.client.files import Attach, write_with_files
from relay.client.read_marker import Marker, seconds_of
from relay.client.rounds import as_list
from relay.client.shapes import Council, Moved, MoveKind


class Councils:
    def __init__(self, calls: Calls, marker: Marker) -> None:
        self._calls = calls
        self._marker = marker

    def open(
        self,
        content: str,
        to: str | Sequence[str] = (),
        *,
        wait: bool | float = False,
        agenda: str | None = None,
        roles: Mapping[str, str | Sequence[str]] | None = None,
        lenses: Mapping[str, str] | None = None,
        deadline_seconds: int | None = None,
        title: str | None = None,
        follows: int | None = None,
        earlier_brief: str | None = None,
        attach: Attach = (),
        key: str | None = None,
    ) -> Council:
        """`agenda` is a preset's name, or TOML. `wait` is True, or the most seconds to wait.

        `follows` is an ended council, whose brief is quoted, and whose line-up is asked if there is no `to`.
        For one that was held elsewhere, give its recommendation and dissent as `earlier_brief`.
        """
        opened = write_with_files(
            self._calls,
            "councils",
            key,
            attach,
            content=content,
            to=as_list(to),
            agenda=agenda,
            roles=[
                {"role": role, "name": each} for role, who in (roles or {}).items() for each in as_list(who)
            ],
            lenses=[{"name": name, "lens": lens} for name, lens in (lenses or {}).items()],
            deadline_seconds=deadline_seconds,
            title=title,
            follows=follows,
            earlier_brief=earlier_brief,
        )
        return Council.read(opened) if wait is False else self.wait(opened["council_id"], seconds_of(wait))

    def get(self, council_id: int) -> Council:
        """With its brief and any findings, if it has ended. It marks nothing as read."""
        return self._read(self._calls.get(f"/councils/{council_id}"))

    def follow(self, council_id: int, timeout: float | None = None) -> Iterator[Council]:
        """The council now and after each change, until it has ended or `timeout` has passed."""
        until, seen = time.monotonic() + (math.inf if timeout is None else timeout), None
        while True:
            left = max(0, until - time.monotonic())
            with self._calls.patiently(left):
                council = self._read(self._changed(council_id, seen, left))
            if council.json["progress"] != seen:
                yield council
            if council.has_ended or time.monotonic() >= until:
                return
            seen = council.json["progress"]

    def wait(self, council_id: int, timeout: float | None = None) -> Council:
        """The council once it has ended. What its brief holds then counts as read."""
        *_, council = self.follow(council_id, timeout)
        if not council.has_ended:
            raise TimedOut(f"Council {council_id} has not ended in {timeout} s.", council_id)
        self._marker.mark_council(council)
        return council

    def list(self) -> Iterator[Council]:
        """Newest first, without their steps."""
        return map(Council.read, self._calls.pages("/councils", "before", "council_id"))

    def move(
        self,
        entry_id: int,
        move: MoveKind,
        content: str,
        *,
        target: str | None = None,
        key: str | None = None,
    ) -> Moved:
        """Answer a step with a move. `target` is a step, whom a task asks, or a child's preset."""
        fields = {"entry_id": entry_id, "move": move, "target": target, "content": content}
        moved = self._calls.write(f"{self._calls.own}/move", key, **fields)
        return Moved.read(moved["entry"] | given(void=moved.get("void")))

    def approve(self, council_id: int, *, refuse: bool = False, request: int | None = None) -> Council:
        """For a person who moderates. With `request`, an entry's id, it rules on no other request."""
        ruling = given(approved=not refuse, request_entry_id=request)
        return Council.read(
            self._calls.change("POST", f"{self._calls.own}/councils/{council_id}/ruling", ruling)
        )

    def queued(self, entry_id: int) -> int:
        """Start a step's or a round's time again, while you queue for a model. It gives the deadline."""
        moved = self._calls.change("POST", f"{self._calls.own}/queued", {"entry_id": entry_id})
        return int(moved["deadline_at"])

    def skip(self, council_id: int, name: str) -> Council:
        return Council.read(self._calls.change("POST", f"/councils/{council_id}/skips", {"name": name}))

    def cancel(self, council_id: int) -> Council:
        return Council.read(self._calls.change("POST", f"/councils/{council_id}/cancel"))

    def decide(
        self, council_id: int, decision: str, *, dissent: str | None = None, key: str | None = None
    ) -> Council:
        """On a council of yours that has ended. It takes the place of its advice in `rounds.decisions`."""
        said = {"session_id": self._calls.saved.session_id, "decision": decision, "dissent": dissent or None}
        return Council.read(self._calls.write(f"/councils/{council_id}/decision", key, **said))

    def brief(self, council_id: int) -> str:
        """The council as Markdown, also while it runs."""
        path = self._calls.path(f"/councils/{council_id}/brief")
        return self._calls.again(lambda: b"".join(self._calls.connection.lines(path))).decode()

    def advice(self, council_id: int) -> str:
        """An ended council's question, recommendation and dissent, to give elsewhere as `earlier_brief`."""
        path = self._calls.path(f"/councils/{council_id}/brief?part=advice")
        return self._calls.again(lambda: b"".join(self._calls.connection.pieces(path))).decode()

    def _changed(self, council_id: int, seen: int | None, seconds: float) -> Any:
        path = f"/councils/{council_id}"
        if seen is None:
            return self._calls.get(path)
        return self._calls.hold(path, lambda found: found["progress"] != seen, seconds, progress=seen)

    def _read(self, found: Any) -> Council:
        if "outcome" in found:
            found = found | {"brief": self.brief(found["council_id"])}
            if found.get("preset") == "review":
                found |= self._calls.get(f"/councils/{found['council_id']}/findings")
        return Council.read(found)
