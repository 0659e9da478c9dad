"""Which of a checkout's changes are whose. All the windows that work in it share one record."""

import hashlib
import socket
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypedDict

from filelock import FileLock

from relay.agents import state_files
from relay.agents.overlap.git import Git
from relay.shared.overlaps import KEPT_SECONDS, MOST_FILES

# Past this, as when a folder of dependencies is not ignored, untracked files give way.
_MOST_WATCHED = 10 * MOST_FILES
_LARGEST_READ_BYTES = 1_000_000
_LOCK_SECONDS = 30
_FORGOTTEN_SECONDS = 30 * 86_400


class File(TypedDict):
    # When it was last written, and its size. None if it is deleted.
    stamp: list[float] | None
    is_tracked: bool
    # The sessions that changed it. None did if it was so before they began.
    by: list[str]
    # Git's id for its content, once that is needed.
    blob: str | None


class Record(TypedDict):
    top: str
    checkout: str
    # The commits that key its hashes. The first is its own first commit.
    keys: list[str]
    files: dict[str, File]
    # Merged or undone, which the relay has yet to hear.
    settled: list[str]
    # When each session last looked.
    seen: dict[str, float]
    # The head and the bases, and what follows from them.
    tips: list[str]
    unmerged: list[str]
    made_here: list[str]


def folder(home: Path) -> Path:
    return state_files.folder(home) / "overlap"


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def forget_old(home: Path) -> None:
    for path in folder(home).glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _FORGOTTEN_SECONDS:
                path.unlink()


def in_room(home: Path, room_id: str) -> list[Record]:
    return [each for path in folder(home).glob(f"{room_id}-*.checkout") if (each := _read(path))]


def _read(path: Path) -> Record | None:
    try:
        record: Record | None = state_files.read(path)
    except ValueError:
        return None  # A crash cut it short.
    return record


def own_files(record: Record, session_id: str) -> list[str]:
    """Past the limit, tracked files come first, and then the latest."""
    files = record["files"]
    own = [path for path, each in files.items() if session_id in each["by"]]
    own.sort(key=lambda path: (not files[path]["is_tracked"], -(files[path]["stamp"] or [0])[0]))
    return own[:MOST_FILES]


class Checkout:
    def __init__(self, home: Path, room_id: str, top: Path) -> None:
        self.top, self.git = top, Git(top)
        self.file = folder(home) / f"{room_id}-{_digest(str(top))}.checkout"

    @contextmanager
    def changing(self) -> Iterator[Record]:
        self.file.parent.mkdir(mode=0o700, exist_ok=True)
        with FileLock(self.file.with_suffix(".lock"), timeout=_LOCK_SECONDS, mode=0o600):
            record = _read(self.file) or self._new()
            yield record
            state_files.write(self.file, record)

    def _new(self) -> Record:
        # Two homes agree on it, and the relay cannot work back from it to the folder.
        made = (self.top / ".git").stat()
        first = self.git.first_commit() if self.git.head() else ""
        return {
            "top": str(self.top),
            "checkout": _digest(socket.gethostname(), str(self.top), made.st_dev, made.st_ino, first),
            "keys": [],
            "files": {},
            "settled": [],
            "seen": {},
            "tips": [],
            "unmerged": [],
            "made_here": [],
        }

    def look(self, record: Record, author: Callable[[float | None], str | None]) -> None:
        """Bring the record up to date. `author` says whose a change of that time is. A deletion has none."""
        # In this order, a file that is committed meanwhile is in one of the two.
        uncommitted = self.git.uncommitted()
        committed = self._read_commits(record)
        changed = uncommitted | dict.fromkeys(record["unmerged"], True)
        before, files = record["files"], dict[str, File]()
        record["seen"] = {each: at for each, at in record["seen"].items() if time.time() - at < KEPT_SECONDS}
        for path in sorted(changed, key=lambda each: not changed[each])[:_MOST_WATCHED]:
            old, stamp = before.get(path), self._stamp(path)
            by = [each for each in old["by"] if each in record["seen"]] if old else []
            same = old if old and old["stamp"] == stamp else None
            # What a switch of branches brings is another's work.
            is_written = not same and (path in uncommitted or path in committed)
            if is_written and (who := author(stamp[0] if stamp else None)):
                by, record["seen"][who] = sorted({*by, who}), time.time()
            blob = same["blob"] if same else None
            files[path] = {"stamp": stamp, "is_tracked": changed[path], "by": by, "blob": blob}
        gone = [path for path, each in before.items() if each["by"]]
        record["settled"] = sorted({*record["settled"], *gone} - files.keys())
        record["files"] = files

    def _read_commits(self, record: Record) -> set[str]:
        """Give the files of the commits that were written here since the last look."""
        head = self.git.head()
        bases = self.git.bases() if head else []
        # With nothing to merge into, as on `main` with no remote, a commit stands while a worktree lacks it.
        beside = self.git.worktree_heads() if head and not bases else []
        if (tips := [head, *bases, *beside]) == record["tips"]:
            return set()
        unmerged = self.git.unmerged(head, bases).union(*(self.git.unmerged(head, [each]) for each in beside))
        record["tips"], record["unmerged"] = tips, sorted(unmerged)
        if not head:
            return set()
        record["keys"] = record["keys"] or [self.git.first_commit()]
        known, record["made_here"] = record["made_here"], self.git.made_here()
        return self.git.changed_by({*record["made_here"]} - {*known}) if record["unmerged"] else set()

    def _stamp(self, path: str) -> list[float] | None:
        try:
            found = (self.top / path).lstat()
        except OSError:
            return None
        # A move or a copy may keep the time of the last write, but not that of the last change.
        return [max(found.st_mtime if found.st_mtime <= time.time() else 0, found.st_ctime), found.st_size]

    def blob(self, record: Record, path: str) -> str:
        """Empty for a deleted file. For one that is not read, something that no commit has."""
        file = record["files"][path]
        if file["blob"] is None:
            file["blob"] = "unread" if file["stamp"] else ""
            with suppress(OSError):
                found = (self.top / path).lstat()
                if stat.S_ISREG(found.st_mode) and found.st_size <= _LARGEST_READ_BYTES:
                    content = (self.top / path).read_bytes()
                    kind = "sha256" if len(record["tips"][0]) == 64 else "sha1"
                    whole = b"blob %d\0%b" % (len(content), content)
                    file["blob"] = hashlib.new(kind, whole, usedforsecurity=False).hexdigest()
        return file["blob"] or ""
