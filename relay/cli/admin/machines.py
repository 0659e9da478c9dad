"""`relay admin machine`."""

import typer

from relay.cli.admin import export, lookup
from relay.cli.admin.lookup import InTenant, Machine, few, label
from relay.cli.admin_api import ADMIN, Limit, Search, connect, every, first
from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, Columns, counted, moment, print_item, print_list, report, say

app = typer.Typer(name="machine", help="Computers that run a gateway.")

_COLUMNS: Columns = {
    "Id": "machine_id",
    "Name": "name",
    "Tenant": "tenant_name",
    "State": lambda machine: "suspended" if machine["suspended"] else "active",
    "Last active": lambda machine: moment(machine.get("last_seen_at")),
    "Rooms": "rooms",
    "Owns": "owned_rooms",
    "Sessions": "live_sessions",
    "In": lambda machine: few(machine["room_names"]),
    "Used by": lambda machine: few(machine["participants"]),
}
_DETAILS: Columns = {
    **{heading: source for heading, source in _COLUMNS.items() if heading != "In"},
    "Used by": lambda machine: ", ".join(machine["participants"]),
    "Created": lambda machine: moment(machine["created_at"]),
}


@app.command("list")
def list_machines(
    tenant: InTenant = None, search: Search = None, limit: Limit = None, as_json: AsJson = False
) -> None:
    """List machines, with their rooms and who uses them."""
    client = connect()
    machines = first(client, "machines", limit, q=search, tenant_id=lookup.tenant_id(client, tenant))
    print_list(machines, _COLUMNS, as_json, empty="No machines.")


@app.command()
def show(machine: Machine, tenant: InTenant = None, as_json: AsJson = False) -> None:
    """Show one machine, with its rooms."""
    client = connect()
    found = lookup.machine(client, machine, tenant)
    rooms = list(every(client, "rooms", machine_id=found["machine_id"]))
    print_item({**found, "member_of": rooms}, _DETAILS, as_json)
    for room in () if as_json else rooms:
        role = "Owner" if room["owner_machine_id"] == found["machine_id"] else "Member"
        say(f"{role} of {label(room, 'room')}")


@app.command()
def suspend(machine: Machine, tenant: InTenant = None, as_json: AsJson = False) -> None:
    """Cut a machine off at once. Nothing is lost."""
    client = connect()
    found = lookup.machine(client, machine, tenant)
    answer = client.post(f"{ADMIN}/machines/{found['machine_id']}/suspend")
    report(answer, as_json, f"Suspended {label(found, 'machine')}.")


@app.command()
def resume(machine: Machine, tenant: InTenant = None, as_json: AsJson = False) -> None:
    """End a machine's suspension."""
    client = connect()
    found = lookup.machine(client, machine, tenant)
    answer = client.post(f"{ADMIN}/machines/{found['machine_id']}/resume")
    report(answer, as_json, f"Resumed {label(found, 'machine')}.")


@app.command()
def delete(machine: Machine, tenant: InTenant = None, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete a machine with the rooms that it owns."""
    client = connect()
    found = lookup.machine(client, machine, tenant)
    machine_id = found["machine_id"]
    loss = f"This deletes {label(found, 'machine')} with its credential and memberships."
    rooms = every(client, "rooms", machine_id=machine_id)
    if owned := [room for room in rooms if room["owner_machine_id"] == machine_id]:
        names = ", ".join(f'"{room["name"]}"' for room in owned)
        entries = counted(sum(room["entries"] for room in owned), "entry", "entries")
        loss += (
            f" It also deletes the {counted(len(owned), 'room')} that it owns ({names}), with {entries}."
            f"{export.also_lost(*owned)} To keep a room, first run `relay admin room transfer`."
        )
    confirm(loss, yes)
    answer = client.call("DELETE", f"/v1/rooms/machines/{machine_id}")
    report(
        answer, as_json, f"Deleted {label(found, 'machine')} and {counted(answer['deleted_rooms'], 'room')}."
    )
