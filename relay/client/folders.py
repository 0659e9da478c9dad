"""Which rooms a folder belongs to: by `--here`, or because an agent is connected there."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple


class Belonging(NamedTuple):
    folder: str
    # Several, where agents in one folder are connected to different rooms.
    room_ids: list[str]


def setups_file(home: Path) -> Path:
    return home / "agents" / "setups.json"


def connected(home: Path) -> list[dict[str, Any]]:
    """What `relay connect` has saved."""
    try:
        return list(json.loads(setups_file(home).read_bytes())["setups"])
    except FileNotFoundError:
        return []


def here(home: Path, set_by_hand: Mapping[str, str]) -> Belonging | None:
    """That of the working folder or the nearest one above it, in this worktree or another."""
    rooms: dict[str, list[str]] = {}
    for setup in connected(home):
        rooms.setdefault(setup["folder"], []).append(setup["room_id"])
    rooms |= {folder: [room_id] for folder, room_id in set_by_hand.items()}
    if not rooms:
        return None
    place = next((each for each in map(str, _places(Path.cwd())) if each in rooms), None)
    return None if place is None else Belonging(place, rooms[place])


def _places(start: Path) -> Iterator[Path]:
    """Nearest first. Git is asked only if the folder itself has no room."""
    yield start
    above = [start, *start.parents]
    worktrees = {each: _worktrees(each) for each in above if os.path.lexists(each / ".git")}
    for folder in above:
        yield folder
        for top, others in worktrees.items():
            if folder.is_relative_to(top):
                yield from (other / folder.relative_to(top) for other in others)


def _worktrees(top: Path) -> list[Path]:
    """Every checkout of this repository, the main one first."""
    import subprocess

    try:
        done = subprocess.run(["git", "worktree", "list", "--porcelain"], cwd=top, capture_output=True)
    except OSError:
        return []
    lines = os.fsdecode(done.stdout).split("\n")
    return [Path(each.removeprefix("worktree ")).resolve() for each in lines if each.startswith("worktree ")]
