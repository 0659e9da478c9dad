"""`relay connect`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from relay.agents import check_setup, install, repository, setups
from relay.agents.adapters import TITLES, Change, settings_of
from relay.agents.responder import ledger
from relay.agents.setups import WAKES_PER_HOUR, Setup
from relay.cli.output import AsJson, print_json, report, say
from relay.cli.participant.actor import InRoom, describe
from relay.cli.participant.membership import MachineName, typed_link
from relay.client import Conflict, Participant
from relay.client.choose import room_meant
from relay.client.home import Home
from relay.shared.errors import Code, CommandError

_AGENTS = " or ".join(", ".join(TITLES).rsplit(", ", 1))


def connect(
    agent: Annotated[str | None, typer.Argument(metavar="AGENT", help=f"{_AGENTS}.")] = None,
    link: Annotated[
        str | None, typer.Argument(metavar="LINK", help="An invitation. Default: a room that you are in.")
    ] = None,
    name: Annotated[str | None, typer.Option("--as", metavar="NAME", help="The agent's name.")] = None,
    wake: Annotated[
        bool | None, typer.Option("--wake/--no-wake", help="Let a message start a turn when it is idle.")
    ] = None,
    wakes_per_hour: Annotated[
        int | None, typer.Option(min=1, max=3600, metavar="N", help="With --wake. Default: 12.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the change, and make none.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Undo it. The name stays in the room.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Try each link, and say what to mend.")] = False,
    room: InRoom = None,
    machine: MachineName = None,
    as_json: AsJson = False,
) -> None:
    """Make a coding agent that is started in this folder hear its messages."""
    home, folder = Home(), Path.cwd().resolve()
    agent = agent and agent.lower()
    if agent not in TITLES and not (check and agent is None):
        raise typer.BadParameter(f"name the agent: {_AGENTS}.")
    if check:
        if remove:
            raise typer.BadParameter("give --check or --remove, but not both.")
        _check(home, folder, agent, as_json)
        return
    assert agent
    if (remove or name is None) and (above := setups.find(home.folder, agent, folder)):
        folder = Path(above.folder)
    if remove:
        _remove(home, folder, agent, dry_run, as_json)
        return
    # Repeated with less, it keeps what was given before.
    before = next((each for each in setups.load(home.folder) if each[:2] == (agent, str(folder))), None)
    if (name := name or (before and before.name)) is None:
        raise typer.BadParameter("give the agent's name in the room, with --as NAME.")
    earlier_wakes = before.wakes_per_hour if before else 0
    if wakes_per_hour and not (earlier_wakes if wake is None else wake):
        raise typer.BadParameter("--wakes-per-hour needs --wake.")
    wanted = bool(earlier_wakes) if wake is None else wake
    wakes = (
        (wakes_per_hour or earlier_wakes or WAKES_PER_HOUR) if wanted and settings_of(agent).CAN_WAKE else 0
    )
    changes = install.to_connect(home.folder, agent, folder, bool(wakes))
    if dry_run:
        _show(changes, as_json)
        return
    room = room or (before.room_id if before else None)
    place = typed_link(link) if link else room_meant(home, home.load(), room).room_id
    try:
        me = Participant.join(place, name, machine=machine, default=False)
    except Conflict as refusal:
        if refusal.code == Code.CONFLICT:
            refusal.__notes__ = ["Repeat this command with another --as. It needs no new invitation."]
        raise
    ledger.check_is_free(me)
    notes = []
    if before and (before.room_id, before.name) != (me.room.room_id, me.name):
        install.close_windows(home.folder, agent, folder)
        notes.append(_stays(before))
    elif not before and not link and Participant.load(room=me.room.room_id).session_id == me.session_id:
        notes.append(f"Your own commands act as {me.name} too, and what you read is then not shown to it.")
    me.unread(limit=1)  # So that the relay has what `state.json` says was read.
    setup = Setup(agent, str(folder), me.room.room_id, me.name, wakes)
    setups.save(home.folder, agent, folder, setup)
    install.apply(changes)
    problems = [
        each.text for each in check_setup.check(home.folder, setup) if not each.ok and each.link != "hook"
    ]
    tracked = [each.path for each in changes if repository.is_tracked(each.path)]
    facts = {"agent": agent, "wakes_per_hour": wakes, "changed": _paths(changes), "problems": problems}
    report(
        describe(me) | facts,
        as_json,
        f"{TITLES[agent]} is {me.name} in {me.room.name}, from its next start in {folder}.",
        *(f"Changed {path}." for path in _paths(changes)),
        *(
            f"Git tracks {each}. Do not commit our entries, which name this machine's paths."
            for each in tracked
        ),
        *notes,
        _waking(agent, wakes),
        *(f"To do: {each}" for each in problems),
    )


def _stays(setup: Setup) -> str:
    leaving = f"relay leave --as {shlex.quote(setup.name)} --room {setup.room_id}"
    return f"{setup.name} stays in its room. To give up the name, run `{leaving}`."


def _paths(changes: list[Change]) -> list[str]:
    return [str(each.path) for each in changes]


def _waking(agent: str, wakes: int) -> str:
    if not settings_of(agent).CAN_WAKE:
        return (
            f"{TITLES[agent]} has no way to be woken. While it is idle, messages wait for your next prompt."
        )
    if wakes:
        since = "While it is idle" if agent == "claude" else "Once it has had a prompt and is idle"
        return f"{since}, a message wakes it, at most {wakes} times an hour."
    return "While it is idle, messages wait for your next prompt. With --wake, they wake it."


def _show(changes: list[Change], as_json: bool) -> None:
    found = {str(each.path): install.difference(each) for each in changes}
    lines = [line for difference in found.values() for line in difference]
    report({"changes": found}, as_json, *lines, "Nothing was changed." if found else "Nothing would change.")


def _remove(home: Home, folder: Path, agent: str, dry_run: bool, as_json: bool) -> None:
    changes = install.to_remove(home.folder, agent, folder)
    if dry_run:
        _show(changes, as_json)
        return
    install.apply(changes)
    lines = [f"Changed {path}." for path in _paths(changes)]
    for setup in (each for each in setups.load(home.folder) if each[:2] == (agent, str(folder))):
        setups.save(home.folder, agent, folder, None)
        install.close_windows(home.folder, agent, folder)
        lines.append(_stays(setup))
    report(
        {"changed": _paths(changes)}, as_json, *lines or [f"{TITLES[agent]} was not connected in {folder}."]
    )


def _check(home: Home, folder: Path, agent: str | None, as_json: bool) -> None:
    found = [setups.find(home.folder, each, folder) for each in TITLES if agent in (None, each)]
    if not any(found):
        raise CommandError(
            f"No agent is connected in {folder}. Run `relay connect {agent or 'AGENT'} --as NAME`."
        )
    results = {each.agent: list(check_setup.check(home.folder, each)) for each in found if each}
    if as_json:
        print_json({name: [each._asdict() for each in findings] for name, findings in results.items()})
    else:
        for name, findings in results.items():
            lines = (f"  {'ok  ' if each.ok else 'FAIL'} {each.link}: {each.text}" for each in findings)
            say(TITLES[name], *lines)
    if not all(each.ok for findings in results.values() for each in findings):
        raise typer.Exit(1)
