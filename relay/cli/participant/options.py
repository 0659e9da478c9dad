"""Options that several commands take."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from relay.shared.durations import duration
from relay.shared.errors import CommandError
from relay.shared.names import ABOUT_CHARACTERS

_LARGEST_ID = 2**53 - 1


def saved_number(typed: str) -> str | None:
    """A council that is saved on this computer has an L, for local, and so is never taken for a room's."""
    found = re.fullmatch("#?L0*([0-9]{1,16})", typed.strip().upper())
    return found and f"L{found[1]}"


def about_saved(number: str) -> str:
    return f'`relay councils {number}` shows it, and `relay council --follow {number} "..."` asks more.'


def entry_number(typed: str) -> int:
    """Also as commands print it, with a #."""
    if saved := saved_number(typed):
        raise CommandError(f"{saved} is a saved council's number, and is in no room. {about_saved(saved)}")
    digits = typed.strip().removeprefix("#")
    if not re.fullmatch("[0-9]{1,16}", digits) or not 1 <= int(digits) <= _LARGEST_ID:
        raise typer.BadParameter("give an entry's number, such as 12.")
    return int(digits)


def moment_since(typed: str) -> datetime:
    try:
        # A bare number could mean hours, or an entry.
        if not typed.strip().isdigit() and (seconds := duration(typed)) is not None:
            return datetime.now(UTC) - timedelta(seconds=seconds)
        moment = datetime.fromisoformat(typed.strip())
    except (ValueError, OverflowError):
        raise typer.BadParameter("give a time back, such as 8h, or a date, such as 2026-03-01.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _about(typed: str) -> str:
    if len(line := " ".join(typed.split())) > ABOUT_CHARACTERS:
        raise typer.BadParameter(f"that is {len(line)} characters. Say it in {ABOUT_CHARACTERS} or fewer.")
    return line


About = Annotated[
    str | None,
    typer.Option("--about", parser=_about, metavar="TEXT", help='What this name is for. "" clears it.'),
]
EntryNumber = Annotated[int, typer.Argument(parser=entry_number, metavar="N", help="The entry's number.")]
TO = typer.Option("--to", metavar="NAME", help="A name, machine/name, an id, @human or all. Repeatable.")
Title = Annotated[str | None, typer.Option(help="A new thread's title. Default: its first line.")]
InThread = Annotated[
    int | None, typer.Option("--thread", parser=entry_number, metavar="N", help="The thread of entry N.")
]
Limit = Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="Print at most this many.")]
Timeout = Annotated[
    int | None,
    typer.Option(min=0, max=10**9, metavar="S", help="Give up after S seconds, with exit status 124."),
]
Uses = Annotated[int, typer.Option(min=1, max=100, metavar="N", help="How many machines it admits.")]
Hours = Annotated[int, typer.Option(min=1, max=168, metavar="N", help="How long it works.")]
