"""`relay fetch`."""

from pathlib import Path
from typing import Annotated

import typer

from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, report, size
from relay.cli.participant.actor import AsName, InRoom, chosen
from relay.cli.participant.options import EntryNumber
from relay.client import FileExists
from relay.shared.errors import CommandError
from relay.shared.signals import exit_on_stop_signal


def fetch(
    entry_id: EntryNumber,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder, which is made if need be.")
    ] = Path(),
    yes: Yes = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Save the files of entry N, byte for byte."""
    me = chosen(room, name)
    exit_on_stop_signal(1)
    try:
        saved = me.files.fetch(entry_id, output)
    except FileExists as clash:
        confirm(f"This replaces {', '.join(map(str, clash.paths))}.", yes)
        saved = me.files.fetch(entry_id, output, overwrite=True)
    if not saved:
        raise CommandError(
            f"#{entry_id} has no files. A redaction erases them, and a sealed answer's come in a new entry "
            "when its round closes."
        )
    listed = [{**file.json, "path": str(path)} for path, file in saved.items()]
    lines = (f"Saved {path} ({size(file.size)})." for path, file in saved.items())
    report({"files": listed}, as_json, *lines)
