"""`relay connect --remove`."""

import shlex
from functools import partial
from pathlib import Path

import typer

from relay.agents import check_setup, install, settings_write, setups
from relay.agents.adapters import TITLES
from relay.agents.setups import Setup
from relay.cli.agents.connect_changes import changed, paths, show
from relay.cli.agents.connect_name import key_of
from relay.cli.output import report
from relay.client import Participant, RelayError
from relay.client.home import Home


def remove(home: Home, folder: Path, agent: str, dry_run: bool, as_json: bool) -> None:
    plan = partial(install.to_remove, home.folder, agent, folder)
    if dry_run:
        show(plan(), as_json)
        return
    settings_write.rehearse(plan())
    setup = next((each for each in setups.load(home.folder) if each[:2] == (agent, str(folder))), None)
    with install.applied(home.folder, agent, plan) as changes:
        if setup:
            setups.save(home.folder, agent, folder, None)
    lines, problems = changed(changes), list[str]()
    if setup:
        note, problems = let_go(home, setup)
        lines += [note, *(f"To do: {each}" for each in problems)]
    report(
        {"changed": paths(changes), "problems": problems},
        as_json,
        *lines or [f"{TITLES[agent]} was not connected in {folder}."],
    )
    if problems:
        raise typer.Exit(1)


def let_go(home: Home, setup: Setup) -> tuple[str, list[str]]:
    """End what a setup held, once it is no longer saved. Gives what became of its name, and what failed."""
    install.close_windows(home.folder, setup.agent, Path(setup.folder))
    if check_setup.has_left(home.folder, setup):
        return f"{setup.name} has left its room.", []
    for other in setups.load(home.folder):
        if (other.room_id, other.name) == (setup.room_id, setup.name) and Path(other.folder).is_dir():
            return f"{setup.name} is still {TITLES[other.agent]} in {other.folder}.", []
    key, problems = key_of(home.load(), setup), []
    try:
        if key:
            Participant.load(setup.name, room=setup.room_id, home=home.folder).drop_key()
    except RelayError as error:
        # A relay that is gone must not keep our hooks in the settings.
        problems.append(
            f"The key of {setup.name} is not revoked. {error} Run `relay key revoke {key and key.key_id}`."
        )
    if key and key.is_given:
        return f"The key of {setup.name} is forgotten here. It works until whoever made it revokes it.", []
    leaving = f"relay leave --as {shlex.quote(setup.name)} --room {setup.room_id}"
    return f"{setup.name} stays in its room. To give up the name, run `{leaving}`.", problems
