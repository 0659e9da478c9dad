"""A tenant's quotas and retention, as they are typed."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

import typer

_NO_LIMIT = ("none", "unlimited", "off")
_SIZE = re.compile(r"([0-9]{1,16}(?:\.[0-9]{1,16})?) ?(?:([kmgt])(i?))?b?")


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
    text = typed.strip().lower()
    if text in _NO_LIMIT:
        return Bound(None)
    shape = _SIZE.fullmatch(text)
    if shape is None or ("." in text and not shape[2]):
        raise typer.BadParameter("give whole bytes, a size such as 10MB or 1GiB, or none for no limit.")
    number, prefix, binary = shape.groups()
    power = "kmgt".index(prefix) + 1 if prefix else 0
    return Bound(int(Decimal(number) * (1024 if binary else 1000) ** power))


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
