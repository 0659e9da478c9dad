"""`relay search` and `relay export`. Neither moves the read position."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from relay.cli.confirmation import Yes
from relay.cli.output import AsJson, print_json, report, say, say_document, say_indented
from relay.cli.participant.choosing import AsName, InRoom
from relay.cli.participant.options import LARGEST_ID, Kind, Limit
from relay.cli.participant.reading import downward
from relay.cli.participant.session import Participant
from relay.cli.participant.showing import Printer
from relay.errors import CommandError


class Format(StrEnum):
    JSONL = "jsonl"
    MARKDOWN = "markdown"


def _milliseconds(moment: datetime | None) -> int | None:
    return None if moment is None else max(0, int(moment.replace(tzinfo=UTC).timestamp()) * 1000)


def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS", help="All must be found.")],
    author: Annotated[str | None, typer.Option(metavar="NAME", help="A name, or an id.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    since: Annotated[datetime | None, typer.Option(metavar="DATE", help="From 2026-03-01, in UTC.")] = None,
    until: Annotated[datetime | None, typer.Option(metavar="DATE", help="Before this date.")] = None,
    before: Annotated[
        int | None, typer.Option(min=1, max=LARGEST_ID, metavar="N", help="Older than entry N.")
    ] = None,
    limit: Limit = 20,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Find messages, newest first."""
    me = Participant.chosen(room, name)
    period = {"since": _milliseconds(since), "until": _milliseconds(until)}
    matches = downward(
        me, "search", before, "entry_id", q=" ".join(words), author=author, kind=kind, **period
    )
    found = list(islice(matches, limit + 1))
    hits, has_more = found[:limit], len(found) > limit
    if as_json or not hits:
        report({"entries": hits, "has_more": has_more}, as_json, "Nothing found.")
        return
    printer = Printer(me)
    for hit in hits:
        say(printer.heading(hit))
        say_indented(hit["snippet"])
    if has_more:
        say(f"There are more. Add --before {hits[-1]['entry_id']}.")


def export(
    form: Annotated[
        Format, typer.Option("--format", help="JSON Lines, or Markdown by thread.")
    ] = Format.JSONL,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a file, byte for byte.")
    ] = None,
    yes: Yes = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print or save the room's whole log."""
    me = Participant.chosen(room, name)
    if output is not None:
        from relay.cli.admin.export import to_file

        to_file(_whole(me, form), output, yes)
        report({"file": str(output), "format": form}, as_json, f"Saved {me.room.name} in {output}.")
    elif form is Format.JSONL:
        for line in _whole(me, form):
            print_json(json.loads(line), indent=None)
    elif as_json:
        print_json({"markdown": b"".join(_whole(me, form)).decode()})
    else:
        say_document(_whole(me, form))


def _whole(me: Participant, form: Format) -> Iterator[bytes]:
    """An export has no last line of its own, so it must hold the entry that came last when it began."""
    if form is Format.JSONL:
        last = me.get(f"{me.beyond}/entries", limit=1)["entries"]
        marker = b'"entry_id":%d,'
    else:
        first = (each for each in downward(me, "entries") if each["entry_id"] == each["thread_id"])
        threads = [each["thread_id"] for each in islice(first, 1)]
        last = me.get(f"{me.beyond}/entries", limit=1, thread_id=threads[0])["entries"] if threads else []
        marker = b"### #%d "
    missing = marker % last[0]["entry_id"] if last else None
    for line in me.client.lines(f"{me.beyond}/export?format={form}"):
        if not line.endswith(b"\n"):
            break
        if missing and missing in line:
            missing = None
        yield line
    else:
        if missing is None:
            return
    raise CommandError("The export was cut short. Try again.")
