"""What the commands about rounds and councils take."""

from pathlib import Path
from typing import Annotated

import typer

from relay.cli.participant.options import entry_number
from relay.client import NotFound, Participant
from relay.shared.durations import duration

MORE = "There are more. Raise --limit to see them."

RoundId = Annotated[int, typer.Argument(parser=entry_number, metavar="N", help="The round's number.")]
RoundOrCouncil = Annotated[
    int, typer.Argument(parser=entry_number, metavar="N", help="The round's or the council's number.")
]
Wait = Annotated[bool, typer.Option("--wait", help="Wait for the close, and print the outcome and answers.")]
AllowReading = Annotated[
    list[Path] | None,
    typer.Option(
        "--allow-reading",
        metavar="PATH",
        help="Let the agent read this file or folder, though git ignores it or it lies outside. Repeatable.",
    ),
]


def seconds(typed: str) -> int:
    count = duration(typed)
    if count is None or not 1 <= count <= 7 * 86_400:
        raise typer.BadParameter("give a time from 1s to 7d, such as 90s, 10m or 2h.")
    return count


def is_council(me: Participant, number: int) -> bool:
    try:
        next(me.councils.follow(number, 0))
    except NotFound:
        return False
    return True
