"""A window is one session of an agent, with the name that it holds. Each is one file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote

from relay.agents import state_files


class Window(TypedDict):
    agent: str
    session: str
    # That of its setup.
    folder: str
    # The agent's process id, and when that began.
    process: list[float]
    # The same for the process that shows it, where the agent's own is a daemon that outlives that.
    terminal: list[float] | None
    open: bool
    # Copied from `state.json`, which takes longer to load than a whole quiet hook.
    origin: str
    proxied: bool
    credential: str
    room_id: str
    session_id: str
    name: str
    # It is `scout-2` or later, and the relay has yet to be told that it is over.
    extra: bool
    # When the relay last accepted the name. Zero asks for that again.
    entered_at: float
    introduced: bool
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
        # These two are apart from the window, so that a hook changes them without taking the lock.
        self.idle_mark = self.file.with_suffix(".idle")
        self.waker_file = self.file.with_suffix(".waker")

    def load(self) -> Window | None:
        window: Window | None = state_files.read(self.file)
        return window

    def save(self, window: Window) -> None:
        state_files.write(self.file, window)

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

    def forget(self) -> None:
        for path in (self.file, self.idle_mark, self.waker_file):
            path.unlink(missing_ok=True)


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
