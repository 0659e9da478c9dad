"""`relay admin audit`."""

import json
from typing import Annotated, Any

import typer

from relay.cli.admin import lookup
from relay.cli.admin.api import Limit, connect, first
from relay.cli.admin.lookup import InTenant
from relay.cli.output import AsJson, Columns, moment, print_list


def _actor(event: Any) -> str:
    return f"{event['actor']} ({event['actor_name']})" if "actor_name" in event else str(event["actor"])


def _subject(event: Any) -> str:
    return " ".join(
        f"{key}={value if key.endswith('_id') else json.dumps(value, ensure_ascii=False)}"
        for key, value in event["subject"].items()
    )


_COLUMNS: Columns = {
    "When": lambda event: moment(event["created_at"]),
    "Action": "action",
    "Tenant": "tenant_name",
    "By": _actor,
    "Subject": _subject,
}


def audit(
    tenant: InTenant = None,
    action: Annotated[str | None, typer.Option(help="Only this action, such as member.join.")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List who changed access, and when, newest first."""
    client = connect()
    events = first(client, "audit", limit, tenant_id=lookup.tenant_id(client, tenant), action=action)
    print_list(events, _COLUMNS, as_json, empty="No events.")
