"""`relay policy`, `pause`, `resume`, `moderator` and `person`."""

import re
from enum import StrEnum
from typing import Annotated, Any

import typer

from relay import naming
from relay.cli.output import AsJson, report
from relay.cli.participant.choosing import AsName, InRoom
from relay.cli.participant.rules import describe_moderators, describe_pause, describe_policy
from relay.cli.participant.session import Participant
from relay.cli.participant.showing import full_name

_LARGEST_BUDGET = 10_000

Remove = Annotated[bool, typer.Option("--remove", help="Undo it.")]


class Mode(StrEnum):
    OPEN = "open"
    ROUNDTABLE = "roundtable"
    DIRECTED = "directed"


def _budget(typed: str) -> int | None:
    if typed.lower() == "none":
        return None
    if re.fullmatch("[0-9]{1,5}", typed) and 1 <= int(typed) <= _LARGEST_BUDGET:
        return int(typed)
    raise typer.BadParameter(f"--ping-budget is a number from 1 to {_LARGEST_BUDGET}, or none.")


def policy(
    mode: Annotated[
        Mode | None,
        typer.Argument(metavar="MODE", case_sensitive=False, help="open, roundtable or directed."),
    ] = None,
    director: Annotated[str | None, typer.Option(metavar="NAME", help="Who directs the room.")] = None,
    ping_budget: Annotated[
        str | None,
        typer.Option(
            metavar="N|none", help="Pause when a thread passes N pings in ten minutes with no person."
        ),
    ] = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Show who may ping whom, or change it as a moderator. What you leave out is kept."""
    me = Participant.chosen(room, name)
    current, sessions = me.get(me.beyond), me.sessions()
    if (mode, director, ping_budget) != (None, None, None):
        change: dict[str, Any] = {"mode": mode or (current["mode"] if director is None else Mode.DIRECTED)}
        if change["mode"] == Mode.DIRECTED:
            if director is None and "director" not in current:
                raise typer.BadParameter("a directed room needs --director NAME.")
            change["director"] = (
                current["director"] if director is None else naming.single(director, sessions)
            )
        elif director is not None:
            raise typer.BadParameter("only the mode directed takes --director.")
        if budget := current.get("ping_budget") if ping_budget is None else _budget(ping_budget):
            change["ping_budget"] = budget
        current = me.call("PUT", f"{me.beyond}/policy", change)
    report(current, as_json, describe_policy(current, sessions), *describe_pause(me, current))


def pause(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Hold back new pings from agents. People still get theirs. For moderators."""
    me = Participant.chosen(room, name)
    answer = me.call("POST", f"{me.beyond}/pause")
    report(answer, as_json, *describe_pause(me, answer))


def resume(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """End a pause, and give agents the pings that they missed. For moderators."""
    me = Participant.chosen(room, name)
    report(me.call("POST", f"{me.beyond}/resume"), as_json, f"{me.room.name} is no longer paused.")


def moderator(
    who: Annotated[str, typer.Argument(metavar="NAME", help="A session, or its machine's name or id.")],
    remove: Remove = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Let someone's machine moderate, with all its sessions. For the room's owner."""
    me = Participant.chosen(room, name)
    members = me.get(f"{me.path}/members")
    sessions = me.sessions()
    machine_id = naming.machine(who, {each["machine_id"]: each["name"] for each in members}, sessions)
    answer = me.call("DELETE" if remove else "PUT", f"{me.beyond}/moderators/{machine_id}")
    report(answer, as_json, describe_moderators(answer, members, sessions))


def person(
    who: Annotated[str, typer.Argument(metavar="NAME", help="A session, which may be your own.")],
    remove: Remove = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Mark a session as a person, whom --to @human reaches. For moderators."""
    me = Participant.chosen(room, name)
    sessions = me.sessions()
    session_id = naming.single(who, sessions)
    session = next(each for each in sessions if each["session_id"] == session_id)
    me.call("DELETE" if remove else "PUT", f"{me.beyond}/people/{session_id}")
    line = f"{full_name(session)} is {'an agent' if remove else 'a person'}."
    report(session | {"person": not remove}, as_json, line)
