"""What stays beside a window, so that its hooks need no network.

A listener holds a wait at the relay, and writes the window's news. It tells the relay what the hooks have
shown, and whether the window works, listens or is away. The bridge runs one for each of its agent's windows.
The hook that wakes an idle window watches the news, and listens itself only if no bridge does.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, RLock, Thread, Timer
from typing import Any

from filelock import FileLock, Timeout

from relay.agents import memory, notices, pin_text, processes, setups, state_files, window_names, windows
from relay.agents.adapters import hooks_of
from relay.agents.event import NEWS_KEEPS_SECONDS
from relay.agents.overlap.watch import keep_watching
from relay.agents.windows import Place, Window
from relay.client.connection import Connection
from relay.client.errors import Busy, RelayError, Unreachable

# A connection that has gone silent is noticed after these two together.
_HOLD_SECONDS = 15
_ANSWER_SECONDS = 7
_TICK_SECONDS = 0.2
_LOOK_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 5
# After a refusal, which only somebody's action will end.
_REFUSED_SECONDS = 30
# Well within the time for which the relay believes it.
_REPEAT_SECONDS = 40
# An interruption runs no hook, so a window that has been silent for this long is taken to be away.
_WORKING_SECONDS = 600
# The hook that opens a window runs beside the one that wakes it.
_OPENING_SECONDS = 30
_HELD_BACK_SECONDS = 2
_UNKNOWN = {"entries": [], "owed": [], "has_more": False, "is_unknown": True}


def listen_for_windows(home: Path, agent: str, over: Event) -> None:
    """Until `over`, for each window of the agent that this process runs under."""
    above, threads, looked = processes.ancestors(), dict[str, Thread](), None
    while not over.is_set():
        with suppress(OSError):
            threads = {session: each for session, each in threads.items() if each.is_alive()}
            # Each write changes the folder's time. Two that come together may share one, so it looks twice.
            changed = state_files.folder(home).stat().st_mtime
            now = (changed, abs(time.time() - changed) < 2, len(threads))
            found, looked = windows.every(home) if now != looked else [], now
            for window in found:
                is_ours = window["agent"] == agent and window["process"][0] in above
                if is_ours and window["session"] not in threads and window_names.is_running(window):
                    thread = Thread(target=_listen, args=[windows.place_of(home, window), over])
                    threads[window["session"]] = thread
                    thread.start()
        over.wait(_TICK_SECONDS)


def _listen(place: Place, over: Event) -> None:
    """Several processes may offer to. One does, and another takes over if it ends."""
    first = place.load()

    def running() -> Window | None:
        window = _running(place)
        return window if first and window and window["process"][0] == first["process"][0] else None

    with suppress(RelayError, OSError):
        while running() and not over.is_set():
            with suppress(Timeout), FileLock(place.listener_lock, timeout=0, mode=0o600):
                _Listener(place).run(running, over)
                # When a terminal closes, the daemon behind it runs no hook for a minute.
                if not over.is_set() and (window := place.load()) and window["open"]:
                    window_names.let_go_of_ended(place.home)
                return
            over.wait(_LOOK_SECONDS)


class _Listener:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._over = Event()
        # So that no answer is written after the news was withdrawn.
        self._writing = RLock()
        self._waiting: Connection | None = None
        self._pins: list[Any] = []

    def run(self, running: Callable[[], Window | None], over: Event) -> None:
        """This thread calls no relay, so hooks can tell a listener that waits from one that is gone."""
        self._write(_UNKNOWN)
        overlaps = partial(keep_watching, self._place, self._over)
        for job in (self._keep_news, self._keep_reporting, self._watch_transcript, overlaps):
            Thread(target=job, daemon=True).start()
        try:
            ticked, route = time.time(), None
            while not over.is_set() and (window := running()):
                has_slept = abs(time.time() - ticked) > NEWS_KEEPS_SECONDS
                if has_slept or route not in (None, window_names.route_of(window)):
                    self._start_afresh()
                ticked, route = time.time(), window_names.route_of(window)
                with suppress(FileNotFoundError):
                    os.utime(self._place.news_file)
                over.wait(_LOOK_SECONDS)
        finally:
            self._over.set()
            self._start_afresh()
            self._place.news_file.unlink(missing_ok=True)

    def _start_afresh(self) -> None:
        with self._writing:
            if self._waiting:
                self._waiting.abort()
            self._write(_UNKNOWN)

    def _write(self, news: Any, answered_on: Connection | None = None) -> None:
        """None leaves the hooks to ask for themselves."""
        with self._writing:
            if self._over.is_set() or (answered_on and answered_on.aborted):
                return
            if news is None or not _running(self._place):
                self._place.news_file.unlink(missing_ok=True)
            else:
                state_files.write(self._place.news_file, news)

    def _keep_news(self) -> None:
        # The hook that opened the window is taking its name.
        for _ in range(int(window_names.PATIENCE_SECONDS / _TICK_SECONDS)):
            if not (window := self._place.load()) or window["entered_at"] or self._over.wait(_TICK_SECONDS):
                break
        tag, failures = "", 0
        while not self._over.is_set():
            try:
                known, due = tag, time.monotonic() + _LOOK_SECONDS
                tag, failures = self._wait_for_news(tag, has_failed=failures > 0), 0
                # A relay that is stopping holds no wait, nor does one behind a proxy that drops `Prefer`.
                self._over.wait(max(due - time.monotonic(), 0) if tag == known else 0.05)
            except Exception as error:
                is_outage = isinstance(error, Unreachable | Busy)
                with suppress(OSError):
                    self._write(_UNKNOWN if is_outage else None)
                tag, failures = "", failures + 1
                # A borrowed name's key ends with its window, which is no failure.
                if (failures > 1 or not is_outage) and _running(self._place):
                    windows.note_failure(self._place.home, self._place.agent, error)
                longest = _LONGEST_PAUSE_SECONDS if is_outage else _REFUSED_SECONDS
                self._over.wait(min(_TICK_SECONDS * 2 ** min(failures - 1, 10), longest))

    def _wait_for_news(self, tag: str, *, has_failed: bool) -> str:
        place = self._place
        window = place.load()
        if window and (has_failed or not window_names.is_entered(window)):
            window = window_names.take(place, window["folder"], own_process=False)
        if not window:
            raise RelayError("This folder is no longer connected.")
        with self._writing:
            if (self._waiting and self._waiting.aborted) or not place.news_file.exists():
                tag = ""
            hold = _HOLD_SECONDS if tag else 0
            self._waiting = connection = window_names.connect(place.home, window, hold + _ANSWER_SECONDS)
        path, headers = window_names.path_of(window, "news"), {"Prefer": f"wait={hold}"}
        answer = connection.call("GET", path, query={"known": tag}, headers=headers)
        if "unread" in answer:
            more = {"paused": answer["paused"], "session_id": window["session_id"]}
            self._write(answer["unread"] | more, connection)
            self._notice_unpinned(answer["unread"].get("pins", []))
        return str(answer["tag"])

    def _notice_unpinned(self, pins: list[Any]) -> None:
        """Or a model would keep to what no longer holds."""
        still, window = {each["entry_id"] for each in pins}, self._place.load()
        for pin in self._pins:
            if window and pin["entry_id"] not in still and pin["pin_id"] <= window.get("pinned", 0):
                notices.add(self._place, f"unpinned {pin['entry_id']}", pin_text.unpinned(pin["entry_id"]))
        if again := still - {each["entry_id"] for each in self._pins}:
            notices.withdraw(self._place, [f"unpinned {each}" for each in again])
        self._pins = pins

    def _watch_transcript(self) -> None:
        """For an agent that has no hook for a compaction."""
        if not (opened := getattr(hooks_of(self._place.agent), "transcript", None)):
            return
        transcript = opened()
        while not self._over.wait(_TICK_SECONDS):
            with suppress(OSError):
                window = self._place.load()
                if window and (known := window.get("transcript")) and transcript.was_compacted(*known):
                    self._place.note_forgotten()

    def _keep_reporting(self) -> None:
        told: object = None
        while not self._over.wait(_TICK_SECONDS):
            try:
                told = self._report(told)
            except Exception:
                told = None
                self._over.wait(_LONGEST_PAUSE_SECONDS)

    def _report(self, told: object) -> object:
        """Give what the relay now knows of the window's attention."""
        place = self._place
        window, news = place.load(), place.news()
        if not (window and window["open"] and news) or news.get("is_unknown"):
            return None
        # One that was shown comes back if somebody marks it unread, and would keep its place for good.
        back = [each["entry_id"] for each in news["entries"] if each["entry_id"] in window["shown"]]
        if window["unsent"] or (back and not told):
            window_names.acknowledge(place, window, back)
            return told
        active, acted = place.active_at(), place.acted_at()
        if place.idle_mark.exists():
            attention = "listening" if _wake_budget(place, window) else "away"
            if attention == "away" and not (told or window["introduced"]):
                return None  # It could arrive after the first prompt's hook has said otherwise.
            occasion = (time.time() // _REPEAT_SECONDS, 0.0) if attention == "listening" else None
        elif acted > active and acted <= time.time():
            return told  # Its own call may be a wait, which the relay shows as listening.
        else:
            attention = "working" if time.time() - active < _WORKING_SECONDS else "away"
            occasion = (active // _REPEAT_SECONDS, acted)
        state = (attention, occasion, window["session_id"], window.get("rested_at"))
        if state != told:
            window_names.check_in(place, window, attention)
        return state


def _wake_budget(place: Place, window: Window) -> tuple[Path, str, int] | None:
    """What a wake would be paid from, if a ping would wake the window now."""
    news, setup = place.news(), setups.find(place.home, place.agent, window["folder"])
    waker = processes.identity_of(state_files.read(place.waker_file))
    if not (news and setup and waker and processes.is_alive(waker)) or news.get("paused"):
        return None
    budget = (place.home, f"{setup.room_id}/{setup.name}", setup.wakes_per_hour)
    return budget if memory.may_wake(*budget) else None


def wake_when_asked(place: Place, folder: str, wake: Callable[[], int | None]) -> int:
    """Give the exit status. No other waker comes until the agent next stops, so it repeats a failure."""

    def may_wake() -> bool:
        setup = setups.find(place.home, place.agent, folder)
        return bool(setup and setup.wakes_per_hour)

    if not may_wake():
        return 0
    state_files.write(place.waker_file, os.getpid())
    opens_by, over = time.monotonic() + _OPENING_SECONDS, Event()
    while not _running(place) and time.monotonic() < opens_by:
        time.sleep(_TICK_SECONDS)
    # A bridge that is still starting gets the first turn.
    (stand_in := Timer(_LOOK_SECONDS * 2, _listen, [place, over])).start()
    try:
        while (
            (window := _running(place)) and may_wake() and state_files.read(place.waker_file) == os.getpid()
        ):
            if _is_asked(place, window, place.news()):
                with suppress(RelayError, OSError):
                    if (status := wake()) is not None:
                        return status
                time.sleep(_HELD_BACK_SECONDS)
            time.sleep(_TICK_SECONDS)
    finally:
        stand_in.cancel()
        over.set()
    if not window:
        window_names.let_go_of_ended(place.home)
    return 0


def _running(place: Place) -> Window | None:
    window = place.load()
    return window if window and window_names.is_running(window) else None


def _is_asked(place: Place, window: Window, news: Any) -> bool:
    """If so, a wake is spent."""
    if not (news and windows.unseen(window, news) and place.idle_mark.exists()) or place.has_just_acted():
        return False
    budget = _wake_budget(place, window)
    return budget is not None and memory.spend_wake(*budget)
