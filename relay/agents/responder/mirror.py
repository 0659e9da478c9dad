"""A copy of the files that an agent may read, and of no others, which is brought up to date for each run."""

import os
import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay.agents.peer_text import literal
from relay.agents.responder.readable import Readable
from relay.shared.errors import CommandError

# What an agent, or its runtime, would load from its folder and run. Under another name it is only text.
_SETTINGS = (
    ".agents",
    ".claude",
    ".codex",
    ".gemini",
    ".mcp.json",
    ".opencode",
    "bunfig.toml",
    "opencode.json",
    "opencode.jsonc",
)
_OFF = ".off"
# A file system's clock may be this coarse, so a younger file can change again and keep its times.
_SETTLED_NANOSECONDS = 2 * 10**9


class Copy(NamedTuple):
    readable: Readable
    # It holds the two below, and nothing secret.
    root: Path

    @property
    def project(self) -> Path:
        return self.root / "project"

    @property
    def outside(self) -> Path:
        """What the owner allows beyond the project, each under its whole path."""
        return self.root / "outside"

    def place(self, path: Path) -> Path:
        parts, above = path.parts, self.readable.folder.parts
        if parts[: len(above)] != above:
            return self.outside.joinpath(path.drive.strip(":\\"), *parts[1:])
        first, *rest = parts[len(above) :] or [""]
        is_setting = first.lower().replace(_OFF, "") in _SETTINGS
        return self.project.joinpath(first + _OFF * is_setting, *rest)

    @property
    def note(self) -> str:
        """For the model."""
        folder = self.readable.folder
        return " ".join(
            [
                f"Your folder is a fresh copy of the project {literal(str(folder))}, so read and name files",
                "by their relative paths. It lacks what git ignores, .env files and git's history.",
                f"Coding agents' settings have {_OFF} added to their names.",
                *(
                    f"You can read {literal(str(each))} at {literal(str(self.place(each)))}."
                    for each in self.readable.allowed
                ),
            ]
        )


class Mirror:
    def __init__(self, readable: Readable, folder: Path) -> None:
        self._folder = folder
        self._copy = Copy(readable, folder / "unnamed")
        # What each copy was made from, or None to make it again.
        self._made: dict[Path, object] = {}
        # A council's thread may be copying when its command ends.
        self._lock, self._closed = threading.Lock(), False

    def refreshed(self, name: str) -> Copy:
        """Moved to a folder of that name."""
        files, links = self._copy.readable.listing()
        settled = time.time_ns() - _SETTLED_NANOSECONDS
        with self._lock:
            copy = self._moved(name)
            self._drop([*self._made.keys() - files.keys()])
            for path, found in files.items():
                self._check_is_open()
                stamp = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
                if self._made.get(path) != stamp:
                    self._made[path] = None
                    if _copied(path, copy.place(path)) and found.st_ctime_ns < settled:
                        self._made[path] = stamp
            for link, end in links.items():
                self._made[link], place = None, copy.place(link)
                place.parent.mkdir(parents=True, exist_ok=True)
                place.symlink_to(os.path.relpath(copy.place(end), place.parent))
            return copy

    def close(self) -> None:
        self._closed = True
        with self._lock:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _check_is_open(self) -> None:
        if self._closed:
            raise CommandError("It is stopping.")

    def _moved(self, name: str) -> Copy:
        self._check_is_open()
        copy = self._copy._replace(root=self._folder / name)
        if self._copy.root.is_dir():
            self._copy.root.rename(copy.root)
        else:
            self._made = {}
            with suppress(FileNotFoundError):
                shutil.rmtree(self._folder)
            self._folder.mkdir(mode=0o700)
            lay_out(copy)
        self._copy = copy
        return copy

    def _drop(self, paths: Iterable[Path]) -> None:
        for path in paths:
            place = self._copy.place(path)
            with suppress(FileNotFoundError, NotADirectoryError):
                place.unlink()
            del self._made[path]
            with suppress(OSError):  # At the first that is not empty.
                while (place := place.parent) not in (self._copy.project, self._copy.outside):
                    place.rmdir()


def lay_out(copy: Copy) -> None:
    copy.project.mkdir(parents=True)
    copy.outside.mkdir()
    # Agents take the nearest .git above them for their project's top, and trust or read all below it.
    (copy.root / ".git").write_text("This copy has no history.\n")


def _copied(path: Path, place: Path) -> bool:
    place.unlink(missing_ok=True)
    try:
        source = open(path, "rb", opener=_without_following)  # noqa: SIM115
    except OSError:
        return False  # It is gone or changed since it was listed, or its owner cannot read it.
    with source:
        place.parent.mkdir(parents=True, exist_ok=True)
        with place.open("xb") as target:
            shutil.copyfileobj(source, target)
        found = os.fstat(source.fileno())
    place.chmod(found.st_mode & 0o755 | 0o600)
    os.utime(place, ns=(found.st_atime_ns, found.st_mtime_ns))
    return True


def _without_following(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0))
