"""The main checkout of a linked git worktree. Hooks ask, so it reads git's files and starts no git."""

import os
from pathlib import Path


def top(folder: Path) -> Path | None:
    """Of the checkout that holds this folder."""
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def in_main_checkout(folder: Path) -> Path:
    """The same place there. The folder itself, if it is in no linked worktree or the repository is bare."""
    if (own := top(folder)) is None:
        return folder
    try:
        private = own / _line(own / ".git").removeprefix("gitdir: ")
        shared = (private / _line(private / "commondir")).resolve()
    except (OSError, ValueError):
        return folder
    return shared.parent / folder.relative_to(own) if shared.name == ".git" else folder


def _line(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).rstrip("\r\n")
