"""What came of a token or an invitation, in words."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from relay.cli.admin.lookup import label, particulars
from relay.cli.output import counted, moment

KINDS: Sequence[str] = ("tokens", "machines", "invites", "rooms", "rights")


class Kind(StrEnum):
    ALL = "all"
    TOKENS = "tokens"
    MACHINES = "machines"
    INVITES = "invites"
    ROOMS = "rooms"
    RIGHTS = "rights"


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


def _room(item: Any) -> str:
    return f'room "{item["room_name"]}" ({item["room_id"]})'


def _invitation(invitation: Any) -> str:
    users = ", ".join(use["name"] for use in invitation["used_by"] if use["removable"])
    return (
        f'invitation {invitation["invite_id"]} to room "{invitation["room_name"]}"  {invitation["state"]}; '
        f"since {moment(invitation['created_at'])}" + (f"; used by {users}" if users else "")
    )


def _right(right: Any) -> str:
    if right["right"] == "create_rooms":
        return f"{label(right, 'machine')} may create rooms"
    what = f'has "{right["title"]}" marked as a person in' if right["right"] == "person" else "moderates"
    return f"{label(right, 'machine')} {what} {_room(right)}"


def owning(room: Any) -> str:
    return f"{label(room, 'machine')} owns {_room(room)}"


def lines(made: Any) -> list[str]:
    items = [
        f"{label(each, noun)}  {particulars(each)}"
        for noun in ("token", "machine")
        for each in made.get(f"{noun}s", ())
    ]
    items += map(owning, made["rooms"])
    items += map(_invitation, made["invites"])
    items += (
        f"{label(each, 'machine')} is a {'moderator' if each['moderator'] else 'member'} of {_room(each)}"
        for each in made["members"]
    )
    items += map(_right, made["rights"])
    items += (
        f'subscription {each["subscription_id"]} of machine "{each["machine_name"]}" '
        f"tells {each['site']} of {_room(each)}"
        for each in made["subscriptions"]
    )
    items += (
        f'key {each["key_id"]} of machine "{each["machine_name"]}" acts as "{each["name"]}" in {_room(each)}'
        for each in made["keys"]
    )
    return ["These came of it, and still give access:", *(f"  {each}" for each in items)] if items else []


def _taking(room: Any) -> str:
    if room["ending"] == "suspend":
        return f'suspend "{room["name"]}", the owner of room "{room["room_name"]}"'
    removal = f' and remove "{room["name"]}"' if room["ending"] == "return_and_remove" else ""
    return f'give room "{room["room_name"]}" back to "{room["heir_name"]}"{removal}'


def ending(made: Any, kinds: Sequence[str]) -> str:
    """Such as "revoke 1 token, suspend 2 machines". Empty if there is nothing of these kinds."""

    def so_many(verb: str, key: str, noun: str) -> list[str]:
        return [f"{verb} {counted(len(made[key]), noun)}"] if made.get(key) else []

    phrases = {
        "tokens": so_many("revoke", "tokens", "token"),
        "machines": so_many("suspend", "machines", "machine"),
        "invites": so_many("revoke", "invites", "invitation") + so_many("remove", "members", "member"),
        "rooms": [*map(_taking, made["rooms"])],
        "rights": so_many("withdraw", "rights", "right"),
    }
    return ", ".join(phrase for kind in kinds for phrase in phrases[kind])


def outcome(made: Any, ended: Any) -> list[str]:
    done = {
        "tokens": ("Revoked", "token"),
        "machines": ("Suspended", "machine"),
        "invites": ("Revoked", "invitation"),
        "rooms": ("Gave back", "room"),
        "evicted": ("Ended", "membership"),
        "rights": ("Withdrew", "right"),
        "subscriptions": ("Ended", "subscription"),
    }
    said = [
        f"{verb} {counted(len(ended[key]), noun)}." for key, (verb, noun) in done.items() if ended.get(key)
    ]
    return said + [
        f"The owner of {_room(room)} is suspended. Give the room to another with `relay admin room transfer`."
        for room in made["rooms"]
        if room["machine_id"] in ended.get("machines", ()) and room["room_id"] not in ended.get("rooms", ())
    ]
