"""`relay export`. It marks nothing as read."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from relay.cli.admin.export import to_file
from relay.cli.confirmation import Yes
from relay.cli.output import AsJson, print_json, report, say_document
from relay.cli.participant.actor import AsName, InRoom, chosen


def export(
    form: Annotated[
        Literal["jsonl", "markdown"], typer.Option("--format", help="JSON Lines, or Markdown by thread.")
    ] = "jsonl",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a file, byte for byte.")
    ] = None,
    yes: Yes = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print or save the room's whole log."""
    me = chosen(room, name)
    lines = me.room.export(form)
    if output is not None:
        to_file(lines, output, yes)
        report({"file": str(output), "format": form}, as_json, f"Saved {me.room.name} in {output}.")
    elif form == "jsonl":
        for line in lines:
            print_json(json.loads(line), indent=None)
    elif as_json:
        print_json({"markdown": b"".join(lines).decode()})
    else:
        say_document(lines)
