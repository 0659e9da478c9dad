"""Which files an agent on call may read."""

import os
import stat
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relay.shared.errors import CommandError

MOST_FILES = 200_000
MOST_GIGABYTES = 2

_GIT_SECONDS = 120
# With these, as in a git hook, git would describe another repository.
ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CEILING_DIRECTORIES")
_EXAMPLES = (".example", ".sample", ".template")


class Listing(NamedTuple):
    """No path in it leads through a link."""

    files: dict[Path, os.stat_result]
    # Each with the file or folder of this listing at which it ends.
    links: dict[Path, Path]


class Readable:
    def __init__(self, folder: Path, allowed: Iterable[Path], private: Iterable[Path]) -> None:
        """`allowed` is what its owner adds. Nothing in a `private` folder is readable, even so."""
        self.folder = _real(folder)
        self.allowed = sorted({_real(each.expanduser()) for each in allowed})
        self.private = [_real(each) for each in private]
        for each in self.allowed:
            if not each.exists():
                raise CommandError(f"{each} does not exist. Give --allow-reading a file or a folder.")
        for each in (self.folder, *self.allowed):
            for kept in filter(each.is_relative_to, self.private):
                raise CommandError(f"No agent may read {each}, since {kept} holds the relay's credentials.")
        if _real(Path.home()).is_relative_to(self.folder) and not self.allows(self.folder):
            raise CommandError(
                f"{self.folder} holds all your own files, which the agent could be asked for. "
                "Run this in a project's folder, or in an empty one."
            )

    def keep_private(self, *folders: Path) -> None:
        self.private += map(_real, folders)

    def allows(self, path: Path) -> bool:
        """Whether its owner has added all of it."""
        return _is_in(_real(path), self.allowed)

    def listing(self) -> Listing:
        """As things are now."""
        files, links, size = dict[Path, os.stat_result](), dict[Path, Path](), 0
        # Git lists what it tracks in a folder, even if a link has taken that folder's place.
        is_open = cache(lambda folder: _real(folder) == folder and not _is_in(folder, self.private))
        for path in self._candidates():
            if path in files or not is_open(path.parent):
                continue
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                found = path.lstat()
                if stat.S_ISLNK(found.st_mode):
                    links[path] = _real(path)
                elif stat.S_ISREG(found.st_mode):
                    files[path], size = found, size + found.st_size
            if len(files) > MOST_FILES or size > MOST_GIGABYTES * 2**30:
                raise CommandError(
                    f"The agent is given a copy of what it may read, and {self.folder} with --allow-reading "
                    f"comes to over {MOST_FILES:,} files or {MOST_GIGABYTES} GiB. "
                    "Run this in a subfolder, or have git ignore what is large."
                )
        folders = {above for each in {path.parent for path in files} for above in (each, *each.parents)}
        ends = {each for each in folders if _is_in(each, [self.folder, *self.allowed])} | files.keys()
        return Listing(files, {link: end for link, end in links.items() if end in ends})

    def _candidates(self) -> Iterator[Path]:
        is_kept_by_git = any(map(_is_repository, (self.folder, *self.folder.parents)))
        own = _not_ignored(self.folder) if is_kept_by_git else self._walked(self.folder, whole=False)
        yield from (each for each in own if not holds_variables(each.name))
        for each in self.allowed:
            yield from self._walked(each, whole=True) if each.is_dir() else [each]

    def _walked(self, top: Path, *, whole: bool) -> Iterator[Path]:
        for name, folders, files in os.walk(top):
            folder = Path(name)
            if folder in self.private:
                folders.clear()
            elif not whole and _is_repository(folder):
                folders.clear()
                yield from _not_ignored(folder)
            else:
                folders[:] = [each for each in folders if whole or not each.startswith(".")]
                # Links are among the folders.
                yield from (folder / each for each in (*folders, *files) if whole or not each.startswith("."))


def _real(path: Path) -> Path:
    """Unlike `resolve`, it bears a loop of links in every version of Python."""
    return Path(os.path.realpath(path))


def _is_in(path: Path, folders: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def holds_variables(name: str) -> bool:
    """People forget to ignore these."""
    name = name.lower()
    return (name.endswith(".env") or name.startswith(".env.")) and not name.endswith(_EXAMPLES)


def _not_ignored(folder: Path) -> Iterator[Path]:
    # Whoever ignores a file that is already tracked means it all the same.
    for name in _listed(folder, "--cached", "--others") - _listed(folder, "--cached", "--ignored"):
        path = folder / name
        # A submodule or a nested repository is one name, and has its own rules.
        if path != folder and _is_repository(path) and _real(path) == path:
            yield from _not_ignored(path)
        else:
            yield path


def _listed(folder: Path, *kinds: str) -> set[str]:
    # A repository's settings can name a program as its monitor.
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "--exclude-standard", *kinds]
    try:
        listed = subprocess.run(
            command,
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in ELSEWHERE},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        raise CommandError(
            f"Git cannot say which files it ignores in {folder}. Run `git status` there to see why."
        ) from None
    return {os.fsdecode(each) for each in listed.split(b"\0") if each}
