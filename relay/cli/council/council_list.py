"""`relay councils`: those of a room, and those saved on this computer."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from relay.cli.confirmation import Yes, confirm
from relay.cli.council import council_progress, saved
from relay.cli.council.options import MORE
from relay.cli.output import AsJson, moment, print_json, report, warn
from relay.cli.participant.actor import AsName, InRoom, chosen
from relay.cli.participant.options import Limit, Timeout, entry_number, saved_number
from relay.cli.participant.printer import as_page, first
from relay.client import Council, RelayError, given_key
from relay.client.home import Home
from relay.shared.errors import CommandError

Wait = Annotated[bool, typer.Option("--wait", help="Show each step on stderr, and print the brief.")]


def councils(
    typed: Annotated[
        str | None, typer.Argument(metavar="N", help="Show this council: 12 in a room, or a saved one, L3.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Delete a council saved on this computer.")
    ] = False,
    yes: Yes = False,
    limit: Limit = 20,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """List the room's councils and those saved on this computer, or show one, or wait for its brief."""
    waits = wait or timeout is not None
    number = None if typed is None else council_number(typed, room)
    if waits and number is None:
        raise typer.BadParameter("say which council to wait for: relay councils N --wait.")
    if delete:
        _delete(number, yes, as_json)
    elif number is None:
        _list(limit, room, name, as_json)
    elif isinstance(number, str):
        _show_saved(saved.read(number), as_json)
    elif waits:
        council_progress.show_when_ended(chosen(room, name), number, timeout, as_json)
    else:
        me = chosen(room, name)
        council_progress.show(me, me.councils.get(number), as_json)


def _is_in_a_room(room: str | None) -> bool:
    return bool(room or given_key.is_set() or Home().load().rooms)


def council_number(typed: str, room: str | None) -> str | int:
    """That of a saved council, or else of one in a room."""
    if number := saved_number(typed):
        return number
    entry_id = entry_number(typed)
    if not _is_in_a_room(room):
        raise CommandError(
            f"You are in no room, and {entry_id} would be a room's council. "
            f"One that is saved on this computer has an L, as in L{entry_id}. `relay councils` lists them."
        )
    return entry_id


def _show_saved(kept: saved.Saved, as_json: bool) -> None:
    if as_json:
        print_json(kept.result)
    else:
        council_progress.print_brief(kept.brief)


def _delete(number: str | int | None, yes: bool, as_json: bool) -> None:
    if not isinstance(number, str):
        advice = f" To erase a room's question, run `relay redact {number}`." if number else ""
        raise CommandError(f"--delete takes a council that is saved on this computer, such as L3.{advice}")
    saved.check_exists(number)
    confirm(f"{number} and its brief will be gone.", yes)
    saved.delete(number)
    report({"council_id": number, "deleted": True}, as_json, f"Deleted {number}.")


def _list(limit: int, room: str | None, name: str | None, as_json: bool) -> None:
    kept, keeps_more = first(() if room else saved.every(), limit)
    found: list[Council] = []
    has_more, failure = False, None
    try:
        if _is_in_a_room(room):
            found, has_more = first(chosen(room, name).councils.list(), limit)
    except RelayError as error:
        if not kept:
            raise
        failure = error
    lines = [*map(_line, found), *[MORE] * has_more, *map(_saved_line, kept), *[MORE] * keeps_more]
    page = as_page(found, has_more or keeps_more) | {"saved": kept}
    report(page, as_json, *lines or ["No councils yet."])
    if failure:
        warn(f"relay: The room's councils are not listed. {failure}")


def _line(council: Council) -> str:
    state = "cancelled" if council.cancelled else council.outcome or f"running, at {council.last_step}"
    return f"#{council.council_id} {council.convener_title} | {state} | {council.title}"


def _saved_line(kept: Mapping[str, Any]) -> str:
    state = "cancelled" if kept["cancelled"] else kept["outcome"]
    return f"{kept['council_id']} saved here {moment(kept['created_at'])} | {state} | {kept['title']}"
