"""What the commands about rounds take."""

import re
from typing import Annotated

import typer

from relay.cli.participant.options import LARGEST_ID

RoundId = Annotated[int, typer.Argument(min=1, max=LARGEST_ID, metavar="N", help="The round's number.")]
Wait = Annotated[bool, typer.Option("--wait", help="Wait for the close, and print the outcome and answers.")]

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def seconds(typed: str) -> int:
    found = re.fullmatch(r"([0-9]{1,7}) ?([smhd]?)", typed.strip().lower())
    if found is None or not 1 <= (count := int(found[1]) * _UNITS[found[2]]) <= 7 * _UNITS["d"]:
        raise typer.BadParameter("give a time from 1s to 7d, such as 90s, 10m or 2h.")
    return count
