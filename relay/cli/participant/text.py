"""The text of a message: typed, piped, or in a file."""

import codecs
import sys
from pathlib import Path
from typing import Annotated

import typer

from relay.entries.text import ATTACH_HINT, CONTENT_BYTES
from relay.errors import CommandError

Text = Annotated[
    str | None,
    typer.Argument(
        metavar="TEXT", help="The message, or - for stdin. If it starts with a dash, put it last, after --."
    ),
]
FromFile = Annotated[
    Path | None, typer.Option("--file", metavar="FILE", readable=False, help="Read the message from a file.")
]
Attach = Annotated[
    list[str] | None, typer.Option("--attach", metavar="FILE", help="Send a file with it. Repeatable.")
]

# Room for a BOM, and for the CRs and colour codes that are dropped.
_MOST_READ = 2 * CONTENT_BYTES + len(codecs.BOM_UTF8)


def message(text: str | None, file: Path | None, *, can_attach: bool = True) -> str:
    if (text is None) == (file is None):
        advice = " An attached file needs a message too." * (can_attach and text is None)
        raise CommandError(f"Give the message in one way: as TEXT, as - for stdin, or with --file.{advice}")
    return _read(file, can_attach) if text in (None, "-") else str(text)


def _read(file: Path | None, can_attach: bool) -> str:
    source = "Standard input" if file is None else str(file)
    try:
        if file is None:
            data = sys.stdin.buffer.read(_MOST_READ + 1) if sys.stdin else b""
        else:
            with file.open("rb") as opened:
                data = opened.read(_MOST_READ + 1)
    except OSError as error:
        raise CommandError(f"{source} cannot be read: {error.strerror}.") from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise CommandError(f"{source} is UTF-16. Save it as UTF-8.")
    if b"\0" in data:
        advice = " Send any other file with --attach." * can_attach
        raise CommandError(f"{source} is binary or UTF-16. A message is UTF-8 text.{advice}")
    if len(data) > _MOST_READ:
        advice = f" {ATTACH_HINT}" * can_attach
        raise CommandError(f"{source} is too long. The limit is {CONTENT_BYTES:,} UTF-8 bytes.{advice}")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CommandError(f"{source} is not UTF-8 text, at line {line}. Save it as UTF-8.") from None
