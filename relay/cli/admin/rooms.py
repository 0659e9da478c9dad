"""`relay admin room`."""

from typing import Annotated

import typer

from relay.cli.admin import export, lookup
from relay.cli.admin.lookup import InTenant, Machine, Room, few, label
from relay.cli.admin_api import Limit, Search, connect, first
from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, Columns, counted, moment, print_list, report, size

app = typer.Typer(name="room", help="Rooms and their members.")

_COLUMNS: Columns = {
    "Id": "room_id",
    "Name": "name",
    "Tenant": "tenant_name",
    "Owner": lambda room: f"{room['owner_name']} ({room['owner_machine_id'][:8]})",
    "Members": "members",
    "Sessions": "live_sessions",
    "Entries": "entries",
    "Stored": lambda room: size(room["stored_bytes"]),
    "Last entry": lambda room: moment(room.get("last_entry_at")),
}
_MEMBER_COLUMNS: Columns = {
    "Id": "machine_id",
    "Name": "name",
    "Role": lambda member: "guest" if member["guest"] else member["role"],
    "Joined": lambda member: moment(member["created_at"]),
    "Invitation": "invite_id",
    "State": lambda member: "suspended" if member["suspended"] else None,
    "Used by": lambda member: few(member["participants"]),
}


@app.command("list")
def list_rooms(
    tenant: InTenant = None,
    machine: Annotated[str | None, typer.Option(help="Only rooms with this member.")] = None,
    search: Search = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List rooms, with their usage."""
    client = connect()
    machine_id = None if machine is None else lookup.machine_id(client, machine, tenant)
    rooms = first(
        client, "rooms", limit, q=search, tenant_id=lookup.tenant_id(client, tenant), machine_id=machine_id
    )
    print_list(rooms, _COLUMNS, as_json, empty="No rooms.")


@app.command()
def members(
    room: Room, tenant: InTenant = None, search: Search = None, limit: Limit = None, as_json: AsJson = False
) -> None:
    """List a room's members, each with the invitation by which it joined."""
    client = connect()
    room_id = lookup.room(client, room, tenant)["room_id"]
    print_list(
        first(client, "members", limit, room_id=room_id, q=search),
        _MEMBER_COLUMNS,
        as_json,
        empty="No members.",
    )


@app.command()
def transfer(room: Room, machine: Machine, tenant: InTenant = None, as_json: AsJson = False) -> None:
    """Give a room to another member of the same tenant."""
    client = connect()
    found = lookup.room(client, room, tenant)
    heir = lookup.member(client, found["room_id"], machine)
    answer = client.post(f"/relay/v1/rooms/{found['room_id']}/transfer", {"machine_id": heir["machine_id"]})
    report(answer, as_json, f"Gave {label(found, 'room')} to {label(heir, 'machine')}.")


@app.command()
def remove(
    room: Room, machine: Machine, tenant: InTenant = None, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Remove a member, such as a guest, from a room."""
    client = connect()
    found = lookup.room(client, room, tenant)
    member = lookup.member(client, found["room_id"], machine)
    described = f"{label(member, 'machine')} from {label(found, 'room')}"
    confirm(f"This removes {described}. It will need a new invitation.", yes)
    answer = client.call("DELETE", f"/v1/rooms/{found['room_id']}/members/{member['machine_id']}")
    report(answer, as_json, f"Removed {described}.")


@app.command()
def delete(room: Room, tenant: InTenant = None, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete a room and its log."""
    client = connect()
    found = lookup.room(client, room, tenant)
    confirm(
        f"This deletes {label(found, 'room')} with its {counted(found['entries'], 'entry', 'entries')}, "
        f"for its {counted(found['members'], 'member')}.{export.also_lost(found)}",
        yes,
    )
    answer = client.call("DELETE", f"/v1/rooms/{found['room_id']}")
    report(answer, as_json, f"Deleted {label(found, 'room')}.")
