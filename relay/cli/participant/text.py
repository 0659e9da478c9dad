"""The text of a message: typed, piped, or in a file."""

import codecs
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, cast

import typer

from relay.cli.participant import stdin
from relay.client.files import Source
from relay.server.messages.entries.text import CONTENT_BYTES
from relay.shared.errors import CommandError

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
    list[str] | None,
    typer.Option("--attach", metavar="FILE", help="Send a file with it, or with -, stdin. Repeatable."),
]

# Room for a BOM, and for the CRs and colour codes that are dropped.
_MOST_READ = 2 * CONTENT_BYTES + len(codecs.BOM_UTF8)


def with_files(
    text: str | None,
    file: Path | None,
    attach: Sequence[str] | None,
    *,
    is_question: bool = False,
    also_read: Path | None = None,
    needs_text: bool = True,
) -> tuple[str, list[Source]]:
    """A message that may have files, and those files. `also_read` is another file that may be stdin."""
    attach = attach or ()
    if [text, *attach].count("-") > 1:
        raise CommandError("Standard input can be read only once. Give - as the text, or to one --attach.")
    only_files = attach and text is None and file is None
    content = "" if only_files and not needs_text else message(text, file)
    named = [text if text == "-" else file, *attach, also_read]
    stdin.check_unread(named, is_question=is_question, can_attach=True)
    return content, [_piped_file() if each == "-" else each for each in attach]


def without_files(text: str | None, file: Path | None, *, is_question: bool = False) -> str:
    content = message(text, file, can_attach=False)
    stdin.check_unread([text if text == "-" else file], is_question=is_question, can_attach=False)
    return content


def _piped_file() -> Source:
    piped = sys.stdin and io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
    if not (piped and piped.peek(1)):
        raise CommandError(
            "Standard input is empty, so `--attach -` has nothing to send. Nothing was posted."
        )
    return "stdin", piped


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
        advice = " Send long text as a file, with --attach." * can_attach
        raise CommandError(f"{source} is too long. The limit is {CONTENT_BYTES:,} UTF-8 bytes.{advice}")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CommandError(f"{source} is not UTF-8 text, at line {line}. Save it as UTF-8.") from None
