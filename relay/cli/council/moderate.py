"""`relay policy`, `pause`, `resume`, `moderator`, `person`, `dismiss` and `redact`."""

import re
from typing import Annotated

import typer

from relay.cli.confirmation import STILL_KNOWN, Yes, confirm
from relay.cli.output import AsJson, report
from relay.cli.participant.actor import AsName, InRoom, chosen, command
from relay.cli.participant.options import EntryNumber
from relay.cli.participant.room_rules import describe_moderators, describe_pause, describe_policy
from relay.cli.redact_quoted import offer_sources
from relay.client import Invalid
from relay.client.shapes import Mode
from relay.shared.errors import Code

_LARGEST_BUDGET = 10_000

Remove = Annotated[bool, typer.Option("--remove", help="Undo it.")]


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
    budget, me = ... if ping_budget is None else _budget(ping_budget), chosen(room, name)
    try:
        shows = (mode, director, ping_budget) == (None, None, None)
        rules = (
            me.room.rules() if shows else me.room.amend_policy(mode, director=director, ping_budget=budget)
        )
    except Invalid as refusal:
        if refusal.code != Code.INVALID_REQUEST:
            raise
        needed = "a directed room needs --director NAME."
        raise typer.BadParameter("only the mode directed takes --director." if director else needed) from None
    report(rules.json, as_json, describe_policy(rules, me.room.sessions()), *describe_pause(me, rules))


def pause(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Hold back new pings from agents. People still get theirs. For moderators."""
    me = chosen(room, name)
    rules = me.room.pause()
    report(rules.json, as_json, *describe_pause(me, rules))


def resume(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """End a pause, and give agents the pings that they missed. For moderators."""
    me = chosen(room, name)
    report(me.room.resume().json, as_json, f"{me.room.name} is no longer paused.")


def moderator(
    who: Annotated[str, typer.Argument(metavar="NAME", help="A session, or its machine's name or id.")],
    remove: Remove = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Let someone's machine moderate, with all its sessions. For the room's owner."""
    me = chosen(room, name)
    rules = me.room.appoint_moderator(who, remove=remove)
    report(rules.json, as_json, describe_moderators(rules, me.room.members(), me.room.sessions()))


def person(
    who: Annotated[str, typer.Argument(metavar="NAME", help="A session, which may be your own.")],
    remove: Remove = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Mark a session as a person, whom --to @human reaches. For moderators."""
    session = chosen(room, name).room.mark_person(who, remove=remove)
    report(session.json, as_json, f"{session.display_name} is {'an agent' if remove else 'a person'}.")


def dismiss(
    who: Annotated[str, typer.Argument(metavar="NAME", help="A standing participant.")],
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """End one participant's part, and its responder. Its machine stays. For moderators."""
    me = chosen(room, name)
    session = me.room.dismiss(who)
    stays = "Its machine is still a member, and can bring it back with `relay join`."
    report(session.json, as_json, f"{session.display_name} is dismissed from {me.room.name}.", stays)


def redact(
    entry_id: EntryNumber, yes: Yes = False, room: InRoom = None, name: AsName = None, as_json: AsJson = False
) -> None:
    """Erase an entry's text and files, and the relay's quotations of it. For its machine or a moderator."""
    me = chosen(room, name)
    author = me.room.entry(entry_id).author_title
    confirm(f"This erases #{entry_id}, by {author} in {me.room.name}, for good.", yes)
    report(me.room.redact(entry_id).json, as_json, f"Redacted #{entry_id}.", STILL_KNOWN)
    offer_sources(
        me.connection, me.room.room_id, entry_id, lambda each: command(me, f"redact {each}"), ask=not yes
    )
