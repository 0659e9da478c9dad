"""From what an admin typed, an id or a name, to the one thing that it means."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from relay.cli.admin_api import ADMIN, every, same_name
from relay.cli.output import moment
from relay.cli.participant.membership import typed_link
from relay.client.connection import Connection
from relay.shared.errors import CommandError

Tenant = Annotated[str, typer.Argument(metavar="TENANT", help="The tenant's name or id.")]
Machine = Annotated[str, typer.Argument(metavar="MACHINE", help="The machine's name or id.")]
Room = Annotated[str, typer.Argument(metavar="ROOM", help="The room's name or id.")]
InTenant = Annotated[str | None, typer.Option("--tenant", metavar="TENANT", help="Look only in this tenant.")]

_ID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A whole token begins with its id, so one that leaked can be revoked as it was found.
_TOKEN_ID = re.compile("(?:cra_)?([0-9a-f]{12})(?:_.*)?")


def _as_id(typed: str) -> str | None:
    """What looks like an id is never tried as a name, or a machine could name itself after another."""
    tidy = typed.strip().lower()
    return tidy if _ID.fullmatch(tidy) else None


def label(item: Any, noun: str) -> str:
    return f'{noun} "{item["name"]}" ({item[f"{noun}_id"]})'


def few(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def particulars(item: Any) -> str:
    """What tells a machine, room or token from its namesakes."""
    facts = {
        "in tenant": item.get("tenant_name"),
        "used by": few(item.get("participants", [])),
        "in rooms": few(item.get("room_names", [])),
        "owned by": item.get("owner_name"),
        "since": moment(item["created_at"]),
        "last active": moment(item.get("last_seen_at") or item.get("last_entry_at")),
        "revoked": moment(item.get("revoked_at")),
    }
    said = [f"{name} {value}" for name, value in facts.items() if value]
    return "; ".join(["suspended", *said] if item.get("suspended") else said)


def _only(found: Iterable[Any], noun: str, listed_by: str) -> Any:
    """What was typed is not repeated, since it may be a secret pasted in the wrong place."""
    candidates = list(found)
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise CommandError(f"No such {noun}. See `relay admin {listed_by}`.")
    error = CommandError(f"{len(candidates)} {noun}s have this name. Give the id of one:")
    for item in candidates:
        error.add_note(f"  {item[f'{noun}_id']}  {item['name']}  {particulars(item)}")
    raise error


def _find(client: Connection, noun: str, typed: str, **scope: str | None) -> Any:
    if not typed.strip():
        raise CommandError(f"The {noun}'s name is empty. Give a name or an id.")
    given_id = _as_id(typed)
    wanted = {f"{noun}_id": given_id} if given_id else {"name": typed.strip()}
    return _only(every(client, f"{noun}s", **scope, **wanted), noun, f"{noun} list")


def tenant(client: Connection, typed: str) -> Any:
    return _find(client, "tenant", typed)


def tenant_id(client: Connection, typed: str | None) -> str | None:
    return None if typed is None else tenant(client, typed)["tenant_id"]


def machine(client: Connection, typed: str, in_tenant: str | None) -> Any:
    return _find(client, "machine", typed, tenant_id=tenant_id(client, in_tenant))


def machine_id(client: Connection, typed: str, in_tenant: str | None) -> str:
    """For a filter, where an id may be a guest's, which this admin cannot look up."""
    return _as_id(typed) or str(machine(client, typed, in_tenant)["machine_id"])


def room(client: Connection, typed: str, in_tenant: str | None) -> Any:
    return _find(client, "room", typed, tenant_id=tenant_id(client, in_tenant))


def room_id(client: Connection, typed: str, in_tenant: str | None) -> str:
    """For a filter, where an id may be a deleted room's."""
    return _as_id(typed) or str(room(client, typed, in_tenant)["room_id"])


def member(client: Connection, room_id: str, typed: str) -> Any:
    members, given_id = every(client, "members", room_id=room_id), _as_id(typed)
    found = (
        [each for each in members if each["machine_id"] == given_id]
        if given_id
        else same_name(members, typed)
    )
    if not found:
        raise CommandError(f"No such machine in this room. See `relay admin room members {room_id}`.")
    return _only(found, "machine", f"room members {room_id}")


def token(client: Connection, typed: str, in_tenant: str | None) -> Any:
    """A name means a token that still works if there is one, so that names can be used again."""
    tokens = list(every(client, "tokens", tenant_id=tenant_id(client, in_tenant)))
    if shape := _TOKEN_ID.fullmatch(typed.strip().lower()):
        found = [each for each in tokens if each["token_id"] == shape[1]]
    else:
        named = same_name(tokens, typed)
        found = [each for each in named if "revoked_at" not in each] or named
    return _only(found, "token", "token list")


def token_id(client: Connection, typed: str, in_tenant: str | None) -> str:
    """For a filter, where an id may be an operator token's, which a tenant's admin cannot look up."""
    shape = _TOKEN_ID.fullmatch(typed.strip().lower())
    return shape[1] if shape else str(token(client, typed, in_tenant)["token_id"])


def actor(client: Connection, typed: str, in_tenant: str | None) -> str:
    """A machine or a token, as the audit log writes it."""
    kind, _, rest = (tidy := typed.strip()).partition(":")
    if tidy in ("operator", "server"):
        return tidy
    if rest and kind in ("machine", "token"):
        return f"{kind}:{(machine_id if kind == 'machine' else token_id)(client, rest, in_tenant)}"
    if given_id := _as_id(tidy):
        return f"machine:{given_id}"
    scope = {"tenant_id": tenant_id(client, in_tenant)}
    # A container's host name looks like a token's id.
    if (shape := _TOKEN_ID.fullmatch(tidy.lower())) and (
        shape[1] != tidy.lower() or not any(every(client, "machines", name=tidy, **scope))
    ):
        return f"token:{shape[1]}"
    found = [
        {**item, "actor_id": f"{noun}:{item[f'{noun}_id']}"}
        for noun in ("machine", "token")
        for item in every(client, f"{noun}s", name=tidy, **scope)
    ]
    return str(_only(found, "actor", "audit")["actor_id"])


def invitation(client: Connection, typed: str) -> Any:
    """By its id or its link, which `-` reads from stdin."""
    typed = typed_link(typed)
    if (invite_id := _as_id(typed)) is None:
        return client.post(f"{ADMIN}/invites/find", {"link": typed or " "})
    return _only(every(client, "invites", invite_id=invite_id), "invitation", "invite list")


def key(client: Connection, typed: str) -> Any:
    """By its id, its text or its device link, which `-` reads from stdin."""
    typed = typed_link(typed)
    if (key_id := _as_id(typed)) is None:
        return client.post(f"{ADMIN}/keys/find", {"link": typed or " "})
    return _only(every(client, "keys", key_id=key_id), "key", "key list")


def subscription(client: Connection, typed: str) -> Any:
    if (subscription_id := _as_id(typed)) is None:
        raise CommandError("Give the subscription's id. See `relay admin subscription list`.")
    return _only(
        every(client, "subscriptions", subscription_id=subscription_id), "subscription", "subscription list"
    )
