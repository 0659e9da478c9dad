"""What `relay connect` remembers: which agent, in which folder, is who in which room."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from relay.agents import state_files, worktrees
from relay.agents.adapters import Change, Launch
from relay.agents.settings_text import check_folders
from relay.agents.windows import Window
from relay.client import folders
from relay.client.errors import RelayError
from relay.shared.task_standing import Reader

WAKES_PER_HOUR = 12


class Setup(NamedTuple):
    agent: str
    folder: str
    room_id: str
    name: str
    # Zero if its owner did not ask for wakes.
    wakes_per_hour: int
    # For each `--takes-work-from` as it was typed, the machine's id and the name that it meant then.
    takes_work_from: Mapping[str, tuple[str, str | None]] = {}


def load(home: Path) -> list[Setup]:
    with _explained(home):
        return [Setup(**each) for each in folders.connected(home)]


@contextmanager
def _explained(home: Path) -> Iterator[None]:
    path = folders.setups_file(home)
    try:
        yield
    except OSError as error:
        check_folders(path)
        raise RelayError(
            f"Cannot use {path}: {error.strerror or error}. Mend that, and repeat this."
        ) from None
    except (ValueError, LookupError, TypeError):
        raise RelayError(
            f"{path} is damaged. Remove it, and run `relay connect` again for each agent."
        ) from None


def find(home: Path, agent: str, folder: str | Path) -> Setup | None:
    """That of the folder, or of the nearest one above it, in this worktree or else in the main checkout."""
    own, place = {each.folder: each for each in load(home) if each.agent == agent}, Path(folder).resolve()
    if str(place) in own or not own:
        return own.get(str(place))
    top, twin = worktrees.top(place) or place, worktrees.in_main_checkout(place)
    inside = [each for each in (place, *place.parents) if each.is_relative_to(top)]
    nearest_first = (*inside, *(twin, *twin.parents)[: len(inside)], *place.parents)
    return next((own[str(each)] for each in nearest_first if str(each) in own), None)


def save(home: Path, agent: str, folder: Path, setup: Setup | None) -> None:
    with _explained(home), state_files.locked(home):
        others = [each for each in load(home) if (each.agent, each.folder) != (agent, str(folder))]
        state_files.write(
            folders.setups_file(home),
            {"format": 1, "setups": [_stored(each) for each in [*others, setup] if each]},
        )


def _stored(setup: Setup) -> dict[str, object]:
    """The release before takes a field that it does not know for damage."""
    return {name: value for name, value in setup._asdict().items() if value != {}}


def task_reader(home: Path, window: Window) -> Reader:
    setup = find(home, window["agent"], window["folder"])
    named = setup.takes_work_from.values() if setup and setup.room_id == window["room_id"] else ()
    return Reader(
        window["machine_id"], tuple((machine, name) for machine, name in named), window["session_id"]
    )


def check_writable(home: Path) -> None:
    from relay.agents import settings_write

    settings_write.rehearse([Change(folders.setups_file(home), "")])


def launch(home: Path, agent: str) -> Launch:
    # -E and -P keep a project's own modules from standing in for ours.
    hook, bridge = (
        [sys.executable, "-EP", "-m", f"relay.agents.{module}", agent, str(home.resolve())]
        for module in ("hook", "bridge")
    )
    return Launch(hook, bridge)
