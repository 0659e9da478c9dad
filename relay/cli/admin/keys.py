"""`relay admin key`."""

from typing import Annotated

import typer

from relay.cli.admin import lookup
from relay.cli.admin.lookup import InTenant
from relay.cli.admin_api import Limit, Search, connect, first
from relay.cli.output import AsJson, Columns, print_item, print_list, report
from relay.cli.participant.keys import COLUMNS

app = typer.Typer(name="key", help="Keys and devices, each of which acts as one participant.")

Key = Annotated[
    str, typer.Argument(metavar="KEY", help="Its id, the key or a device link, or - to read it from stdin.")
]

_COLUMNS: Columns = {**COLUMNS, "Room": "room_name", "Machine": "machine_name"}


@app.command("list")
def list_keys(
    room: Annotated[str | None, typer.Option("--room", metavar="ROOM", help="Only this room's.")] = None,
    machine: Annotated[
        str | None, typer.Option("--machine", metavar="MACHINE", help="Only this machine's.")
    ] = None,
    tenant: InTenant = None,
    search: Search = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List keys and devices. The keys themselves are never shown."""
    client = connect()
    scope = {
        "tenant_id": lookup.tenant_id(client, tenant),
        "room_id": None if room is None else lookup.room(client, room, tenant)["room_id"],
        "machine_id": None if machine is None else lookup.machine_id(client, machine, tenant),
    }
    print_list(first(client, "keys", limit, q=search, **scope), _COLUMNS, as_json, empty="No keys.")


@app.command()
def show(key: Key, as_json: AsJson = False) -> None:
    """Show one key, such as one that has leaked."""
    print_item(lookup.key(connect(), key), {**_COLUMNS, "Room id": "room_id"}, as_json)


@app.command()
def revoke(key: Key, as_json: AsJson = False) -> None:
    """End a key or sign a device out, with whatever it made."""
    client = connect()
    found = lookup.key(client, key)
    answer = client.call("DELETE", f"/relay/v1/rooms/{found['room_id']}/keys/{found['key_id']}")
    described = f'key {found["key_id"]} of "{found["name"]}" in room "{found["room_name"]}"'
    report(answer, as_json, f"Revoked {described}.")
