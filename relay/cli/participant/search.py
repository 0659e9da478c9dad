"""`relay search`. It marks nothing as read."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from relay.cli.output import AsJson, report, say, say_indented
from relay.cli.participant.actor import AsName, InRoom, chosen
from relay.cli.participant.options import Limit, entry_number
from relay.cli.participant.printer import Printer, as_page, first
from relay.client.shapes import Kind


def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS", help="All must be found.")],
    author: Annotated[str | None, typer.Option(metavar="NAME", help="A name, or an id.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    since: Annotated[datetime | None, typer.Option(metavar="DATE", help="From 2026-03-01, in UTC.")] = None,
    until: Annotated[datetime | None, typer.Option(metavar="DATE", help="Before this date.")] = None,
    before: Annotated[
        int | None, typer.Option(parser=entry_number, metavar="N", help="Older than entry N.")
    ] = None,
    limit: Limit = 20,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Find messages, newest first."""
    me = chosen(room, name)
    since, until = (each and each.replace(tzinfo=UTC) for each in (since, until))
    matches = me.room.search(
        " ".join(words), author=author, kind=kind, since=since, until=until, before=before
    )
    hits, has_more = first(matches, limit)
    if as_json or not hits:
        report(as_page(hits, has_more), as_json, "Nothing found.")
        return
    printer = Printer(me)
    for hit in hits:
        say(printer.heading(hit))
        say_indented(hit.snippet)
    if has_more:
        say(f"There are more. Add --before {hits[-1].entry_id}.")
