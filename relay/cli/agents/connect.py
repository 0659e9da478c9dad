"""`relay connect`: its options, and connecting."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from relay.agents import check_setup, install, repository, settings_write, setups, worktrees
from relay.agents.adapters import ANY_AGENT, TITLES, Change, settings_of
from relay.agents.setups import WAKES_PER_HOUR, Setup
from relay.cli.agents import connect_check, connect_name, connect_remove, connect_senders
from relay.cli.agents.connect_changes import changed, paths, show
from relay.cli.output import AsJson, report
from relay.cli.participant.actor import InRoom, describe
from relay.cli.participant.membership import MachineName, typed_link
from relay.cli.participant.options import About
from relay.client import Participant, given_key
from relay.client.home import Home

Agent = StrEnum("Agent", list(TITLES))  # type: ignore[misc]


def connect(
    agent: Annotated[
        Agent | None, typer.Argument(metavar="AGENT", case_sensitive=False, help=f"{ANY_AGENT}.")
    ] = None,
    link: Annotated[
        str | None, typer.Argument(metavar="LINK", help="An invitation. Default: a room that you are in.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--as", metavar="NAME", help="The agent's name. With a LINK, default: AGENT."),
    ] = None,
    wake: Annotated[
        bool | None, typer.Option("--wake/--no-wake", help="Let a message start a turn when it is idle.")
    ] = None,
    wakes_per_hour: Annotated[
        int | None, typer.Option(min=1, max=3600, metavar="N", help="With --wake. Default: 12.")
    ] = None,
    moderator: Annotated[
        bool | None, typer.Option("--moderator/--no-moderator", help="Let it moderate, if this machine may.")
    ] = None,
    takes_work_from: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHO",
            help="Tell it to act on tasks from this NAME, MACHINE or MACHINE/NAME, besides this machine's "
            "people. Repeatable. `none` clears the list.",
        ),
    ] = None,
    about: About = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the change, and make none.")] = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Undo it, and revoke its key. The name stays.")
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Try each link, and say what to mend.")] = False,
    room: InRoom = None,
    machine: MachineName = None,
    as_json: AsJson = False,
) -> None:
    """Make a coding agent that is started in this folder hear its messages."""
    home, here = Home(), Path.cwd().resolve()
    if not (agent or check):
        raise typer.BadParameter(f"name the agent: {ANY_AGENT}.")
    if check:
        if remove:
            raise typer.BadParameter("give --check or --remove, but not both.")
        connect_check.check(home, here, agent, as_json)
        return
    assert agent
    nearest = setups.find(home.folder, agent, here)
    if remove:
        connect_remove.remove(home, Path(nearest.folder) if nearest else here, agent, dry_run, as_json)
        return
    # Repeated with less, it keeps what was given before.
    before = nearest if nearest and (name is None or nearest.folder == str(here)) else None
    has_key = given_key.is_set()
    if before and not has_key:
        name, room = name or before.name, room or before.room_id
    if name is None and not has_key:
        if not link:
            raise typer.BadParameter("give the agent's name in the room, with --as NAME.")
        name = agent
    folder, wakes = _folder(before, here), _wakes(agent, before, wake, wakes_per_hour)
    changes = install.to_connect(home.folder, agent, folder, bool(wakes))
    if dry_run:
        show(changes, as_json)
        return
    # Before the relay is asked, since a link that is used cannot be given back.
    settings_write.rehearse(changes)
    setups.check_writable(home.folder)
    replaced = before if before and before.folder == str(folder) else None
    old_key = before and connect_name.key_of(home.load(), before)
    if before and old_key and moderator is None and room == before.room_id and not (link or has_key):
        moderator = old_key.moderator
    with connect_name.entered(link and typed_link(link), name, room, machine, moderator) as me:
        senders, whom = connect_senders.bind(me, takes_work_from, before)
        setup = Setup(agent, str(folder), me.room.room_id, me.name, wakes, senders)
        plan = partial(install.to_connect, home.folder, agent, folder, bool(wakes))
        with install.applied(home.folder, agent, plan) as changes:
            me.set_about(about)
            setups.save(home.folder, agent, folder, setup)
    notes = [whom]
    if replaced and (replaced.room_id, replaced.name) != (setup.room_id, setup.name):
        note, problems = connect_remove.let_go(home, replaced)
        notes += [note, *(f"To do: {each}" for each in problems)]
    elif before and old_key != connect_name.key_of(home.load(), setup):
        install.close_windows(home.folder, agent, Path(before.folder))  # They open again, with the new key.
    elif not (before or link or has_key) and Participant.load(room=setup.room_id).session_id == me.session_id:
        notes.append(f"Your own commands act as {me.name} too, and what you read is then not shown to it.")
    _report(me, setup, here, changes, notes, as_json)


def _folder(before: Setup | None, here: Path) -> Path:
    """That of the earlier setup, unless its settings are in place and the agent does not read them here."""
    if before is None:
        return here
    folder, installed = Path(before.folder), settings_of(before.agent).installed
    return here if folder != here and installed(folder) and not installed(here) else folder


def _wakes(agent: str, before: Setup | None, wake: bool | None, per_hour: int | None) -> int:
    earlier = before.wakes_per_hour if before else 0
    wanted = bool(earlier) if wake is None else wake
    if per_hour and not wanted:
        raise typer.BadParameter("--wakes-per-hour needs --wake.")
    return (per_hour or earlier or WAKES_PER_HOUR) if wanted and settings_of(agent).CAN_WAKE else 0


def _report(
    me: Participant, setup: Setup, here: Path, changes: list[Change], notes: list[str], as_json: bool
) -> None:
    findings = check_setup.check(me.home.folder, setup, here, thorough=False)
    problems = list(dict.fromkeys(each.text for each in findings if not each.ok))
    facts = {"agent": setup.agent, "wakes_per_hour": setup.wakes_per_hour, "changed": paths(changes)}
    key = connect_name.key_of(me.home.load(), setup)
    notes = [*notes, *check_setup.reach(setup), *_other_worktrees(setup, changes)]
    if setup.wakes_per_hour and (warning := getattr(settings_of(setup.agent), "WAKE_WARNING", None)):
        notes.append(warning)
    facts["moderator"] = moderates = bool(key and key.moderator)
    who = f"{TITLES[setup.agent]} is {me.name}{', a moderator,' * moderates} in {me.room.name}"
    report(
        describe(me) | facts | {"problems": problems, "notes": notes},
        as_json,
        f"{who}, but is not ready yet in {setup.folder}."
        if problems
        else f"{who}, from its next start in {setup.folder}.",
        *changed(changes),
        *(
            f"Git tracks {each.path}. Do not commit our entries, which name this machine's paths."
            for each in changes
            if repository.is_tracked(each.path)
        ),
        *notes,
        _waking(setup.agent, setup.wakes_per_hour),
        *(f"To do: {each}" for each in problems),
        *[f"`relay connect --check` also has {TITLES[setup.agent]} itself try these settings."]
        * (not problems and hasattr(settings_of(setup.agent), "refusals")),
    )
    if not all(each.ok or each.first_start for each in findings):
        raise typer.Exit(1)


def _other_worktrees(setup: Setup, changes: list[Change]) -> list[str]:
    folder = Path(setup.folder)
    top, is_local = worktrees.top(folder), any(each.path.is_relative_to(folder) for each in changes)
    is_shared = (
        getattr(settings_of(setup.agent), "READS_MAIN_CHECKOUT", False) and repository.root(folder) == folder
    )
    if not (top and is_local) or is_shared or worktrees.in_main_checkout(folder) != folder:
        return []
    return [f"Git gives a new worktree none of these files, so run `relay connect {setup.agent}` in each."]


def _waking(agent: str, wakes: int) -> str:
    if not settings_of(agent).CAN_WAKE:
        return (
            f"{TITLES[agent]} has no way to be woken. While it is idle, messages wait for your next prompt."
        )
    if wakes:
        since = "While it is idle" if agent == "claude" else "Once it has had a prompt and is idle"
        return f"{since}, a message wakes it, at most {wakes} times an hour."
    return "While it is idle, messages wait for your next prompt. With --wake, they wake it."
