"""A tenant's quotas and retention, as they are typed."""

import re
from dataclasses import dataclass
from typing import Annotated

import typer

from relay.shared.sizes import parse_bytes

_NO_LIMIT = ("none", "unlimited", "off")


@dataclass(frozen=True, slots=True)
class Bound:
    """An option that was given. None lifts the limit."""

    value: int | None


def parse_count(typed: str) -> Bound:
    text = typed.strip().lower()
    if text in _NO_LIMIT:
        return Bound(None)
    if not re.fullmatch("[0-9]{1,16}", text):
        raise typer.BadParameter("give a whole number, or none for no limit.")
    return Bound(int(text))


def parse_size(typed: str) -> Bound:
    try:
        return Bound(None if typed.strip().lower() in _NO_LIMIT else parse_bytes(typed))
    except ValueError as error:
        raise typer.BadParameter(f"{error}, or none for no limit.") from None


MaxMachines = Annotated[
    Bound | None, typer.Option(parser=parse_count, metavar="N|none", help="The most machines it may have.")
]
MaxRooms = Annotated[
    Bound | None, typer.Option(parser=parse_count, metavar="N|none", help="The most rooms it may have.")
]
MaxBytes = Annotated[
    Bound | None,
    typer.Option(parser=parse_size, metavar="SIZE|none", help="The most content: 5000, 10MB, 1GiB."),
]
RetentionDays = Annotated[
    Bound | None,
    typer.Option(parser=parse_count, metavar="N|none", help="Delete threads after this many quiet days."),
]


def given(**bounds: Bound | None) -> dict[str, int | None]:
    return {name: bound.value for name, bound in bounds.items() if bound is not None}
