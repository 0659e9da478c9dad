"""A window is one session of an agent, with the name that it holds. Each has a few files."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict
from urllib.parse import quote

from relay.agents import state_files
from relay.agents.event import NEWS_KEEPS_SECONDS
from relay.client.errors import RelayError

# Time enough for the news to show what the window's own call has changed.
_CATCHING_UP_SECONDS = 3


class Window(TypedDict):
    agent: str
    session: str
    # That of its setup.
    folder: str
    # Where the agent works, which may be another worktree.
    cwd: NotRequired[str]
    # The agent's process id, and when that began.
    process: list[float]
    # The same for the process that shows it, where the agent's own is a daemon that outlives that.
    terminal: list[float] | None
    open: bool
    origin: str
    # Its key. In what an earlier release wrote, the machine's credential, until the name is next entered.
    credential: str
    # A hash of the setup's key. A borrowed name ends with that, and is borrowed again from its successor.
    lender: str
    machine_id: str
    room_id: str
    # Empty until the relay has made a borrowed name.
    session_id: str
    name: str
    # It is `scout-2` or later, and the relay has yet to be told that it is over.
    extra: bool
    # When the relay last accepted the name. Zero asks for that again.
    entered_at: float
    # False again once its session starts or is compacted.
    introduced: bool
    # The `pin_id` of the newest pin that it was shown.
    pinned: NotRequired[int]
    # The agent's record of the session, and how long that was when it was last introduced.
    transcript: NotRequired[tuple[str, int] | None]
    # When it last came to rest.
    rested_at: float
    # How many have been delegated to, and have not returned.
    subagents: int
    # The latest entries that it was shown, and those of them that the relay has not been told of.
    shown: list[int]
    unsent: list[int]
    failures: int
    quiet_until: float


class Place:
    """Where one window is kept."""

    def __init__(self, home: Path, agent: str, session: str) -> None:
        self.home, self.agent, self.session = home, agent, session
        self.file = state_files.folder(home) / f"{agent}-{quote(session, safe='')}.window"
        # These are apart from the window, so that they are changed without taking the lock.
        self.idle_mark = self.file.with_suffix(".idle")
        self.waker_file = self.file.with_suffix(".waker")
        self.news_file = self.file.with_suffix(".news")
        self.notices_file = self.file.with_suffix(".notices")
        self.noticed_file = self.file.with_suffix(".noticed")
        self.listener_lock = self.file.with_suffix(".listener")
        self._acted_mark = self.file.with_suffix(".acted")

    def load(self) -> Window | None:
        window: Window | None = state_files.read(self.file)
        return window

    def save(self, window: Window) -> None:
        """The file's time stays that of the agent's last activity."""
        state_files.write(self.file, window, keep_time=True)

    def news(self) -> Any:
        """What a check-in would give, as the window's listener last heard it. None if it has no listener."""
        if abs(time.time() - _changed_at(self.news_file)) >= NEWS_KEEPS_SECONDS:
            return None
        return state_files.read(self.news_file)

    @contextmanager
    def changing(self) -> Iterator[Window]:
        with state_files.locked(self.home):
            window = self.load()
            if window is None:
                raise FileNotFoundError(self.file)
            yield window
            self.save(window)

    def note_activity(self) -> None:
        os.utime(self.file)
        self.idle_mark.unlink(missing_ok=True)

    def note_rest(self) -> None:
        os.utime(self.file)
        self.idle_mark.touch()
        with self.changing() as window:
            window["rested_at"] = time.time()

    def note_forgotten(self) -> None:
        """Its model may no longer know its name, its tasks or the pins."""
        with self.changing() as window:
            window["introduced"] = False

    def active_at(self) -> float:
        return _changed_at(self.file)

    def note_call(self) -> None:
        """Before and after a tool or a command calls the relay under the window's name."""
        with suppress(OSError):  # A sandbox may keep a command from writing here.
            self._acted_mark.touch()

    def acted_at(self) -> float:
        return _changed_at(self._acted_mark)

    def has_just_acted(self) -> bool:
        """If so, it may itself have read or answered what the news still has."""
        return abs(time.time() - self.acted_at()) < _CATCHING_UP_SECONDS

    def forget(self) -> None:
        marks = (self.idle_mark, self.waker_file, self.news_file, self.listener_lock, self._acted_mark)
        for path in (self.file, self.notices_file, self.noticed_file, *marks):
            path.unlink(missing_ok=True)


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0


def unseen(window: Window, news: Any) -> list[Any]:
    """None of those of a name that the window has since changed."""
    is_own = news.get("session_id") in (None, window["session_id"])
    return [each for each in news["entries"] if is_own and each["entry_id"] not in window["shown"]]


def failure_file(home: Path, agent: str) -> Path:
    return state_files.folder(home) / f"{agent}.failure"


def cause_of(error: Exception) -> str:
    # Only our own errors are known to quote no message.
    if not isinstance(error, RelayError | OSError):
        return type(error).__name__
    return " ".join([str(error), *getattr(error, "__notes__", ())])


def note_failure(home: Path, agent: str, error: Exception) -> None:
    with suppress(OSError):
        state_files.write(failure_file(home, agent), {"at": time.time(), "cause": cause_of(error)})


def place_of(home: Path, window: Window) -> Place:
    return Place(home, window["agent"], window["session"])


def every(home: Path) -> list[Window]:
    """The one that was active last comes first."""
    found = []
    for path in state_files.folder(home).glob("*.window"):
        try:
            found.append((path.stat().st_mtime, state_files.read(path)))
        except (OSError, ValueError):
            continue  # Another hook has just forgotten it, or a crash cut it short.
    return [window for _, window in sorted(found, key=lambda each: -each[0]) if window]
