"""What a token made, in words."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from relay.cli.admin.invites import removable
from relay.cli.admin.lookup import label, particulars
from relay.cli.output import counted, moment

KINDS: Sequence[str] = ("tokens", "machines", "invites")


class Kind(StrEnum):
    ALL = "all"
    TOKENS = "tokens"
    MACHINES = "machines"
    INVITES = "invites"


def _parse_time(typed: str) -> int:
    try:
        time = datetime.fromisoformat(typed.strip())
    except ValueError:
        raise typer.BadParameter("give a time in UTC, such as 2026-03-01 or '2026-03-01 14:30'.") from None
    return max(0, int(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000))


Since = Annotated[
    int | None,
    typer.Option(parser=_parse_time, metavar="TIME", help="Only what it made from then on, in UTC."),
]


def chosen(given: list[Kind]) -> Sequence[str]:
    return [kind for kind in KINDS if kind in given or Kind.ALL in given]


def _invitation(invitation: Any) -> str:
    members = removable(invitation)
    return (
        f'invitation {invitation["invite_id"]} to room "{invitation["room_name"]}"  {invitation["state"]}; '
        f"since {moment(invitation['created_at'])}" + (f"; used by {members}" if members else "")
    )


def lines(made: Any) -> list[str]:
    items = [
        f"{label(each, noun)}  {particulars(each)}"
        for noun in ("token", "machine")
        for each in made[f"{noun}s"]
    ]
    items += map(_invitation, made["invites"])
    return ["It made these, which still give access:", *(f"  {each}" for each in items)] if items else []


def ending(made: Any, kinds: Sequence[str]) -> str:
    """Such as "revoke 1 token, suspend 2 machines". Empty if there is nothing of these kinds."""
    phrases = {
        "tokens": f"revoke {counted(len(made['tokens']), 'token')}",
        "machines": f"suspend {counted(len(made['machines']), 'machine')}",
        "invites": f"revoke {counted(len(made['invites']), 'invitation')} and remove whoever joined by one",
    }
    return ", ".join(phrases[kind] for kind in kinds if made[kind])


def outcome(ended: Any) -> list[str]:
    done = {
        "tokens": ("Revoked", "token"),
        "machines": ("Suspended", "machine"),
        "invites": ("Revoked", "invitation"),
        "evicted": ("Ended", "membership"),
    }
    return [f"{verb} {counted(len(ended[key]), noun)}." for key, (verb, noun) in done.items() if ended[key]]
