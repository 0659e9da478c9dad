"""Options that several commands take."""

from enum import StrEnum
from typing import Annotated

import typer

LARGEST_ID = 2**53 - 1


class Kind(StrEnum):
    COORDINATION = "coordination"
    INFORMATIONAL = "informational"
    COMPLAIN = "complain"


TO = typer.Option("--to", metavar="NAME", help="A name, machine/name, an id, @human or all. Repeatable.")
Title = Annotated[str | None, typer.Option(help="A new thread's title. Default: its first line.")]
InThread = Annotated[
    int | None, typer.Option("--thread", min=1, max=LARGEST_ID, metavar="N", help="The thread of entry N.")
]
Limit = Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="Print at most this many.")]
Timeout = Annotated[
    int | None,
    typer.Option(min=0, max=10**9, metavar="S", help="Give up after S seconds, with exit status 124."),
]
