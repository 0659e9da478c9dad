"""What `relay connect` remembers: which agent, in which folder, is who in which room."""

import sys
from pathlib import Path
from typing import NamedTuple

from relay.agents import state_files
from relay.agents.adapters import Launch
from relay.client import folders

WAKES_PER_HOUR = 12


class Setup(NamedTuple):
    agent: str
    folder: str
    room_id: str
    name: str
    # Zero if its owner did not ask for wakes.
    wakes_per_hour: int
    moderator: bool = False
    # Empty in what an earlier release saved.
    key: str = ""
    # Empty if the key came from RELAY_KEY, and so is not ours to revoke.
    key_id: str = ""


def load(home: Path) -> list[Setup]:
    return [Setup(**each) for each in folders.connected(home)]


def find(home: Path, agent: str, folder: str | Path) -> Setup | None:
    """That of the folder, or of the nearest one above it."""
    own, place = {each.folder: each for each in load(home) if each.agent == agent}, Path(folder).resolve()
    return next((own[str(each)] for each in (place, *place.parents) if str(each) in own), None)


def save(home: Path, agent: str, folder: Path, setup: Setup | None) -> None:
    with state_files.locked(home):
        others = [each for each in load(home) if (each.agent, each.folder) != (agent, str(folder))]
        state_files.write(
            folders.setups_file(home),
            {"format": 1, "setups": [each._asdict() for each in [*others, setup] if each]},
        )


def launch(home: Path, agent: str) -> Launch:
    # -E and -P keep a project's own modules from standing in for ours.
    hook, bridge = (
        [sys.executable, "-EP", "-m", f"relay.agents.{module}", agent, str(home.resolve())]
        for module in ("hook", "bridge")
    )
    return Launch(hook, bridge)
