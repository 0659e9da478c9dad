"""`relay admin audit`."""

import json
from typing import Annotated, Any

import typer

from relay.cli.admin import lookup
from relay.cli.admin.lookup import InTenant
from relay.cli.admin_api import Limit, Search, connect, first
from relay.cli.output import AsJson, Columns, moment, print_list


def _named(event: Any, kind: str, shown: str) -> str:
    name = " of ".join(event[key] for key in (f"{kind}_name", f"{kind}_holder") if key in event)
    return f"{shown} ({name})" if name else shown


def _fact(event: Any, key: str, value: Any) -> str:
    if not key.endswith("_id"):
        return f"{key}={json.dumps(value, ensure_ascii=False)}"
    return _named(event, key.removesuffix("_id"), f"{key}={value}")


_COLUMNS: Columns = {
    "When": lambda event: moment(event["created_at"]),
    "Action": "action",
    "Tenant": "tenant_name",
    "By": lambda event: _named(event, "actor", event["actor"]),
    "Subject": lambda event: " ".join(_fact(event, *each) for each in event["subject"].items()),
}


def audit(
    tenant: InTenant = None,
    action: Annotated[str | None, typer.Option(help="Only this action, such as member.join.")] = None,
    by: Annotated[str | None, typer.Option(help="Only by this machine or token, operator or server.")] = None,
    machine: Annotated[str | None, typer.Option(help="Only about this machine.")] = None,
    room: Annotated[str | None, typer.Option(help="Only about this room.")] = None,
    token: Annotated[str | None, typer.Option(help="Only about this token.")] = None,
    invite: Annotated[str | None, typer.Option(help="Only about this invitation.")] = None,
    search: Search = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List who changed access, and when, newest first."""
    client = connect()
    finders = {
        "actor": (lookup.actor, by),
        "machine_id": (lookup.machine_id, machine),
        "room_id": (lookup.room_id, room),
        "token_id": (lookup.token_id, token),
    }
    about = {key: find(client, typed, tenant) for key, (find, typed) in finders.items() if typed is not None}
    if invite is not None:
        about["invite_id"] = lookup.invitation(client, invite)["invite_id"]
    tenant_id = lookup.tenant_id(client, tenant)
    events = first(client, "audit", limit, tenant_id=tenant_id, action=action, q=search, **about)
    print_list(events, _COLUMNS, as_json, empty="No events.")
