"""`relay admin subscription`."""

from typing import Annotated

import typer

from relay.cli.admin import lookup
from relay.cli.admin.lookup import InTenant
from relay.cli.admin_api import Limit, Search, connect, first
from relay.cli.output import AsJson, Columns, print_list, report
from relay.cli.participant.notify import COLUMNS

app = typer.Typer(name="subscription", help="Where participants have notices sent.")

_COLUMNS: Columns = {**COLUMNS, "Room": "room_name", "Machine": "machine_name", "Name": "name"}


@app.command("list")
def list_subscriptions(
    room: Annotated[str | None, typer.Option("--room", metavar="ROOM", help="Only this room's.")] = None,
    tenant: InTenant = None,
    search: Search = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List subscriptions, each with its last attempt. Their URLs are never shown."""
    client = connect()
    room_id = lookup.room(client, room, tenant)["room_id"] if room else None
    found = first(
        client, "subscriptions", limit, q=search, tenant_id=lookup.tenant_id(client, tenant), room_id=room_id
    )
    print_list(found, _COLUMNS, as_json, empty="No subscriptions.")


@app.command()
def remove(
    subscription: Annotated[str, typer.Argument(metavar="ID", help="The subscription's id.")],
    as_json: AsJson = False,
) -> None:
    """End a subscription. Its owner can add it again."""
    client = connect()
    found = lookup.subscription(client, subscription)
    answer = client.call(
        "DELETE", f"/relay/v1/rooms/{found['room_id']}/subscriptions/{found['subscription_id']}"
    )
    report(answer, as_json, f"{found['site']} will no longer be told of {found['room_name']}.")
