"""Beside a window's listener: looking at its checkout after tool calls, and comparing with the room.

While the window has changed nothing, the relay is not called.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Any, NamedTuple

from relay.agents import window_names, windows, worktrees
from relay.agents.overlap import checkout, claims, hashes, warnings
from relay.agents.overlap.checkout import Checkout, Record
from relay.agents.overlap.git import GitFailed
from relay.agents.overlap.warnings import Overlap
from relay.agents.windows import Place, Window
from relay.client.connection import Connection
from relay.client.errors import RelayError
from relay.shared.overlaps import KEPT_SECONDS, MOST_FILES, MOST_KEYS, RENEW_SECONDS

_TICK_SECONDS = 0.2
# Looking takes at most one part in this many of the time, once the first second of it is spent.
_SHARE = 10
_FREE_SECONDS = 1
# With no tool call: a subagent may be at work, or a person may have merged.
_UNPROMPTED_SECONDS = 30
_HOLD_SECONDS = 20
_ANSWER_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 30
_MOST_CLAIMS = 200


def keep_watching(place: Place, over: Event) -> None:
    watch, failures = None, 0
    first = place.load()
    began = min((first and first["entered_at"]) or time.time(), time.time())
    while not over.is_set():
        # One more turn follows the end, for the session's last tool call.
        over.wait(min(_TICK_SECONDS * 2 ** min(failures, 10), _LONGEST_PAUSE_SECONDS))
        try:
            window = place.load()
            if not (window and window["session_id"] and (top := _top(window))):
                continue
            if watch and watch.subject != (top, window["room_id"], window["session_id"]):
                watch, began = None, time.time()
            watch = watch or Watch(place, window, top, began)
            watch.step(window)
            watch.listen(window)
            failures = 0
        except Exception as error:
            failures += 1
            # The listener says when the relay fails, and a folder that git refuses has no overlaps.
            if not isinstance(error, RelayError | GitFailed | OSError):
                windows.note_failure(place.home, place.agent, error)


def _top(window: Window) -> Path | None:
    return worktrees.top(Path(str(window.get("cwd") or window["folder"])).resolve())


class _Stay(NamedTuple):
    """A window's time in a checkout."""

    session_id: str
    began: float
    active_at: float
    is_running: bool


def _author(stays: list[_Stay], is_first_look: bool, changed_at: float | None) -> str | None:
    """The first whose tool call ended after the change, or else the last that was at work."""
    if changed_at is None and is_first_look:
        return None
    able = [each for each in stays if changed_at is None or each.began <= changed_at]
    able.sort(key=lambda each: each.active_at)
    after = [each for each in able if changed_at and each.active_at >= changed_at]
    running = [each for each in reversed(able) if each.is_running]
    return next((each.session_id for each in (*after, *running)), None)


class Watch:
    """One name in one checkout."""

    def __init__(self, place: Place, window: Window, top: Path, began: float) -> None:
        self.subject = (top, window["room_id"], window["session_id"])
        self._place, self._began = place, began
        self._room_id, self._session_id = window["room_id"], window["session_id"]
        self._checkout = Checkout(place.home, self._room_id, top)
        self._told_file = self._checkout.file.with_suffix(f".{self._session_id}.told")
        self._record: Record | None = None
        # Each of its own files, with its blob.
        self._own = dict[str, str]()
        self._active_at = self._heard_at = self._looked_at = self._rested_at = self._reported_at = 0.0
        self._reported: object = ({}, None)
        self._tag, self.is_stale = "", False
        self._tried = set[str]()
        self._standing = set[Overlap]()
        self._history: tuple[str, list[tuple[str, str]]] = ("", [])
        self._waiter: Thread | None = None
        checkout.forget_old(place.home)

    def step(self, window: Window) -> None:
        if self._is_due():
            is_prompted = self._place.active_at() != self._active_at
            self.look()
            # A task may since have claimed what it goes on working at.
            self.is_stale |= is_prompted and self._looked_at - self._heard_at > _UNPROMPTED_SECONDS
        self.compare(window)

    def _is_due(self) -> bool:
        now = time.monotonic()
        may_change = bool(self._own) or not self._place.idle_mark.exists()
        is_late = may_change and now - self._looked_at > _UNPROMPTED_SECONDS
        is_wanted = is_late or self._place.active_at() != self._active_at
        return is_wanted and now >= self._rested_at - _FREE_SECONDS * _SHARE

    def look(self) -> None:
        started, active_at = time.monotonic(), self._place.active_at()
        here = [_Stay(self._session_id, self._began, active_at, True), *self._stays_of_others()]
        author = partial(_author, here, self._record is None)
        try:
            with self._checkout.changing() as record:
                self._checkout.look(record, author)
                record["seen"][self._session_id] = time.time()
                own = checkout.own_files(record, self._session_id)
                self._own = {path: self._checkout.blob(record, path) for path in own}
            self._record, self._active_at = record, active_at
        finally:
            self._looked_at = time.monotonic()
            self._rested_at = max(self._rested_at, started) + (self._looked_at - started) * _SHARE

    def _stays_of_others(self) -> Iterator[_Stay]:
        """Ended ones too, since a window may end before its last change is seen."""
        for each in windows.every(self._place.home):
            there = windows.place_of(self._place.home, each)
            is_other = there.file != self._place.file and each["session_id"] and each["entered_at"]
            is_recent = time.time() - (active_at := there.active_at()) < KEPT_SECONDS
            if is_other and is_recent and (_top(each), each["room_id"]) == self.subject[:2]:
                yield _Stay(each["session_id"], each["entered_at"], active_at, window_names.is_running(each))

    def _running(self) -> list[Window]:
        every = windows.every(self._place.home)
        return [each for each in every if each["room_id"] == self._room_id and window_names.is_running(each)]

    def compare(self, window: Window) -> None:
        """Tell the relay what is new, and leave for the hooks what it says."""
        if not (record := self._record):
            return
        state = (self._own, (record["keys"], record["tips"][0]) if self._own else None)
        is_old = bool(self._own) and abs(time.time() - self._reported_at) > RENEW_SECONDS
        if state != self._reported or record["settled"] or is_old:
            files = [
                {"file": file, "version": hashes.of_version(key, self._room_id, path, self._own[path])}
                for file, (key, path) in self._by_hash(record).items()
            ]
            self._report(window, self._checkout, record, {"files": files, "built_on": self._built_on(record)})
            self._reported, self._reported_at, self.is_stale = state, time.time(), True
        if self.is_stale:
            self._hear(window, record)

    def _built_on(self, record: Record) -> list[str]:
        """The latest of its files' earlier versions. Whoever else wrote one of them has been merged."""
        if self._own and self._history[0] != (head := record["tips"][0]):
            self._history = (head, [])
            with suppress(GitFailed):  # A partial clone may lack older trees.
                self._history = (head, self._checkout.git.versions(head))
        earlier = [(path, blob) for path, blob in self._history[1] if self._own.get(path, blob) != blob]
        return [
            hashes.of_version(key, self._room_id, *each)
            for each in earlier[:MOST_FILES]
            for key in record["keys"]
        ]

    def _by_hash(self, record: Record) -> dict[str, tuple[str, str]]:
        pairs = ((key, path) for key in record["keys"] for path in self._own)
        return {hashes.of_file(key, self._room_id, path): (key, path) for key, path in pairs}

    def _connect(self, window: Window, hold: int = 0) -> Connection:
        return window_names.connect(self._place.home, window, hold + _ANSWER_SECONDS)

    def _report(self, window: Window, where: Checkout, record: Record, more: dict[str, Any]) -> None:
        paths = record["settled"][: MOST_FILES // MOST_KEYS]
        settled = [hashes.of_file(key, self._room_id, path) for key in record["keys"] for path in paths]
        body = {"checkout": record["checkout"], "settled": settled, **more}
        if record["keys"]:
            route = window_names.path_of(window, "changed-files")
            self._connect(window).call("POST", route, body, repeatable=True)
        if paths:
            record["settled"] = record["settled"][len(paths) :]
            with where.changing() as saved:
                saved["settled"] = sorted({*saved["settled"]} - {*paths})

    def _ask(self, window: Window, record: Record, hold: int = 0, known: str = "") -> Any:
        query = {"checkout": record["checkout"], "known": known}
        route, headers = window_names.path_of(window, "overlaps"), {"Prefer": f"wait={hold}"}
        return self._connect(window, hold).call("GET", route, query=query, headers=headers)

    def _hear(self, window: Window, record: Record) -> None:
        standing = set[Overlap]()
        if self._own:
            news = self._ask(window, record)
            standing = self._shared(record, news)
            if standing - self._standing and self._settle_abandoned(window):
                news = self._ask(window, record)
                standing = self._shared(record, news)
            standing |= self._claimed(window)
            self._tag, self._heard_at = news["tag"], time.monotonic()
            self._learn_keys(record, news["repositories"])
        warnings.update(self._place, self._told_file, standing)
        self._standing, self.is_stale = standing, False

    def _shared(self, record: Record, news: Any) -> set[Overlap]:
        own = self._by_hash(record)
        return {
            Overlap(each["name"], 0, own[each["file"]][1]) for each in news["shared"] if each["file"] in own
        }

    def _claimed(self, window: Window) -> set[Overlap]:
        route, query = f"/relay/v1/rooms/{self._room_id}/tasks", {"scope": "claims", "limit": _MOST_CLAIMS}
        return {
            Overlap(task["holder_display_name"], task["task_id"], path)
            for task in self._connect(window).call("GET", route, query=query)["tasks"]
            if task.get("holder_session_id") not in (None, self._session_id)
            for path in self._own
            if any(claims.covers(each, path) for each in task["files"])
        }

    def _settle_abandoned(self, window: Window) -> bool:
        """Look at this home's checkouts that no window watches. True if a change there no longer stands."""
        watched, has_settled = {self._checkout.top, *map(_top, self._running())}, False
        for saved in checkout.in_room(self._place.home, self._room_id):
            if Path(saved["top"]) in watched or not any(
                each["by"] for path, each in saved["files"].items() if path in self._own
            ):
                continue
            other = Checkout(self._place.home, self._room_id, Path(saved["top"]))
            with suppress(GitFailed):
                with other.changing() as record:
                    other.look(record, lambda _: None)
                while record["settled"]:
                    self._report(window, other, record, {})
                    has_settled = True
        return has_settled

    def _learn_keys(self, record: Record, repositories: list[str]) -> None:
        """A shallow clone's key is a later commit. Whoever has that commit hashes under it as well."""
        own = {hashes.of_repository(key, self._room_id) for key in record["keys"]}
        unknown = {f"{each} {record['tips']}": each for each in repositories if each not in own}
        if not (record["keys"] and unknown.keys() - self._tried):
            return
        commits, wanted = self._checkout.git.recent_commits(), set(unknown.values())
        self._tried = set(unknown)
        if found := [each for each in commits if hashes.of_repository(each, self._room_id) in wanted]:
            with self._checkout.changing() as saved:
                keys = list(dict.fromkeys([saved["keys"][0], *found, *saved["keys"]]))
                saved["keys"] = record["keys"] = keys[:MOST_KEYS]

    def listen(self, window: Window) -> None:
        """While it has changes, a request waits at the relay for those of others."""

        def wait(record: Record, known: str) -> None:
            due = time.monotonic() + _HOLD_SECONDS / 4
            with suppress(RelayError, OSError):
                if (tag := self._ask(window, record, _HOLD_SECONDS, known)["tag"]) != known:
                    self.is_stale |= tag != self._tag
                    return
            # A relay that is down, or stopping, holds no request.
            time.sleep(max(due - time.monotonic(), 0))

        if (
            self._own
            and self._record
            and not self.is_stale
            and not (self._waiter and self._waiter.is_alive())
        ):
            self._waiter = Thread(target=wait, args=[self._record, self._tag], daemon=True)
            self._waiter.start()
