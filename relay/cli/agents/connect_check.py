"""`relay connect --check`."""

from pathlib import Path

import typer

from relay.agents import check_setup, setups
from relay.agents.adapters import TITLES
from relay.cli.output import print_json, say
from relay.client.home import Home
from relay.shared.errors import CommandError


def check(home: Home, folder: Path, agent: str | None, as_json: bool) -> None:
    found = [setups.find(home.folder, each, folder) for each in TITLES if agent in (None, each)]
    if not any(found):
        raise CommandError(
            f"No agent is connected in {folder}. Run `relay connect {agent or 'AGENT'} --as NAME`."
        )
    results = {
        each.agent: check_setup.check(home.folder, each, folder, thorough=True) for each in found if each
    }
    if as_json:
        print_json({name: [each._asdict() for each in findings] for name, findings in results.items()})
    else:
        for name, findings in results.items():
            lines = (f"  {'ok  ' if each.ok else 'FAIL'} {each.link}: {each.text}" for each in findings)
            say(TITLES[name], *lines)
    if not all(each.ok for findings in results.values() for each in findings):
        raise typer.Exit(1)
