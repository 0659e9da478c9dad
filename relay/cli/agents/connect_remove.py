"""`relay connect --remove`."""

import shlex
from functools import partial
from pathlib import Path

from relay.agents import install, settings_write, setups
from relay.agents.adapters import TITLES
from relay.agents.setups import Setup
from relay.cli.agents.connect_changes import changed, paths, show
from relay.cli.output import report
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
    lines = [*changed(changes), *(let_go(home, setup) if setup else ())]
    report(
        {"changed": paths(changes)}, as_json, *lines or [f"{TITLES[agent]} was not connected in {folder}."]
    )


def let_go(home: Home, setup: Setup) -> list[str]:
    """End what a setup held, once it is no longer saved. Gives what to tell the user."""
    install.close_windows(home.folder, setup.agent, Path(setup.folder))
    for other in setups.load(home.folder):
        if (other.room_id, other.name) == (setup.room_id, setup.name):
            return [f"{setup.name} is still {TITLES[other.agent]} in {other.folder}."]
    leaving = f"relay leave --as {shlex.quote(setup.name)} --room {setup.room_id}"
    return [f"{setup.name} stays in its room. To give up the name, run `{leaving}`."]
