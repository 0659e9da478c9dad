"""From what an admin typed, an id or a name, to the one thing that it means."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from relay.cli.admin.api import every
from relay.client.connection import Connection
from relay.errors import CommandError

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


def _only(found: Iterable[Any], noun: str, listed_by: str) -> Any:
    """What was typed is not repeated, since it may be a secret pasted in the wrong place."""
    candidates = list(found)
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise CommandError(f"No such {noun}. See `relay admin {listed_by}`.")
    error = CommandError(f"{len(candidates)} {noun}s have this name. Give the id of one:")
    for item in candidates:
        home = f"  in tenant {item['tenant_name']}" if "tenant_name" in item else ""
        error.add_note(f"  {item[f'{noun}_id']}  {item['name']}{home}")
    raise error


def _same_name(items: Iterable[Any], typed: str) -> list[Any]:
    return [item for item in items if item["name"].strip().lower() == typed.strip().lower()]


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


def member(client: Connection, room_id: str, typed: str) -> Any:
    members, given_id = every(client, f"rooms/{room_id}/members"), _as_id(typed)
    found = (
        [each for each in members if each["machine_id"] == given_id]
        if given_id
        else _same_name(members, typed)
    )
    if not found:
        raise CommandError(f"No such machine in this room. See `relay admin room members {room_id}`.")
    return _only(found, "machine", f"room members {room_id}")


def token(client: Connection, typed: str, in_tenant: str | None) -> Any:
    """A name means a token that still works, so that names can be used again."""
    tokens = list(every(client, "tokens", tenant_id=tenant_id(client, in_tenant)))
    if shape := _TOKEN_ID.fullmatch(typed.strip().lower()):
        found = [each for each in tokens if each["token_id"] == shape[1]]
    else:
        found = [each for each in _same_name(tokens, typed) if "revoked_at" not in each]
    return _only(found, "token", "token list")


def invitation(client: Connection, typed: str) -> Any:
    if (invite_id := _as_id(typed)) is None:
        raise CommandError("Give the invitation's id, not its link. See `relay admin invite list`.")
    return _only(every(client, "invites", invite_id=invite_id), "invitation", "invite list")


def subscription(client: Connection, typed: str) -> Any:
    if (subscription_id := _as_id(typed)) is None:
        raise CommandError("Give the subscription's id. See `relay admin subscription list`.")
    return _only(
        every(client, "subscriptions", subscription_id=subscription_id), "subscription", "subscription list"
    )
