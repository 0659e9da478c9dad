"""`relay search` and `who`. They mark nothing as read."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Annotated

import typer

from relay.cli.output import AsJson, moment, report, say, say_indented
from relay.cli.participant.actor import AsName, InRoom, chosen
from relay.cli.participant.options import Limit, entry_number, moment_since
from relay.cli.participant.printer import Printer, as_page, first, listed
from relay.client.shapes import Hit, Kind

_DID = {
    "task": "worked on task",
    "answered": "answered",
    "wrote": "wrote",
    "asked": "asked",
    "about": "is for",
}


def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="What to look for.")],
    author: Annotated[str | None, typer.Option(metavar="NAME", help="A name, or an id.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    since: Annotated[
        datetime | None,
        typer.Option(parser=moment_since, metavar="TIME", help="From 8h ago, or a date in UTC."),
    ] = None,
    until: Annotated[
        datetime | None,
        typer.Option(parser=moment_since, metavar="TIME", help="Before 8h ago, or a date in UTC."),
    ] = None,
    before: Annotated[
        int | None, typer.Option(parser=entry_number, metavar="N", help="Older than entry N.")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Never settle for some of the words.")] = False,
    all_rooms: Annotated[bool, typer.Option("--all-rooms", help="Every room of this machine.")] = False,
    limit: Limit = 20,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Find messages, newest first. If none has all the words, those with some, best first."""
    if all_rooms and before:
        raise typer.BadParameter("with --all-rooms, raise --limit or give --until, and not --before.")
    me = chosen(room, name, extras=True)
    find = me.room.search_all_rooms if all_rooms else partial(me.room.search, before=before)
    matches = find(" ".join(words), author=author, kind=kind, since=since, until=until, exact=exact)
    hits, has_more = first(matches, limit)
    is_partial = any(each.partial for each in hits)
    if as_json or not hits:
        report(as_page(hits, has_more) | ({"partial": True} if is_partial else {}), as_json, "Nothing found.")
        return
    if is_partial:
        say("No message has all of those words. These have some, best first.")
    printer = Printer(me)
    for hit in hits:
        say((_heading_with_room(hit) if all_rooms else printer.heading(hit)) + _lacking(hit.missing))
        say_indented(hit.snippet)
    if has_more:
        more = "Raise --limit." if all_rooms or is_partial else f"Add --before {hits[-1].entry_id}."
        say(f"There are more. {more}")


def _heading_with_room(hit: Hit) -> str:
    return f"#{hit.entry_id} {hit.author_display_name} | {moment(hit.created_at)} | in {hit.room_name}"


def _lacking(missing: Sequence[str]) -> str:
    return f" | without {listed(missing)}" if missing else ""


def who(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="The subject.")],
    limit: Annotated[int, typer.Option(min=1, max=20, metavar="N", help="Name at most this many.")] = 5,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """List who has written or worked on something, best first."""
    me = chosen(room, name)
    found = me.room.who(" ".join(words), limit=limit)
    if as_json or not found:
        report({"entries": [each.json for each in found]}, as_json, "Nobody has written or worked on that.")
        return
    for each in found:
        state = f"away since {moment(each.away_since)}" if each.away_since else each.attention
        hearing = f"{state}, would {'hear' if each.would_hear else 'not hear'} now"
        say(f"{each.display_name} | {'you' if each.session_id == me.session_id else hearing}")
        for item in each.evidence:
            place = f" #{item.entry_id} | {moment(item.created_at)}" if item.created_at else ""
            say(f"  {_DID[item.how]}{place}{_lacking(item.missing)}", f"    {item.snippet}")
