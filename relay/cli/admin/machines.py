"""`relay admin machine`."""

import typer

from relay.cli.admin import lookup
from relay.cli.admin.api import ADMIN, Limit, connect, every, first
from relay.cli.admin.lookup import InTenant, Machine, label
from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, Columns, counted, moment, print_list, report

app = typer.Typer(name="machine", help="Computers that run a gateway.")

_COLUMNS: Columns = {
    "Id": "machine_id",
    "Name": "name",
    "Tenant": "tenant_name",
    "State": lambda machine: "suspended" if machine["suspended"] else "active",
    "Last seen": lambda machine: moment(machine.get("last_seen_at")),
    "Rooms": "rooms",
    "Owns": "owned_rooms",
    "Sessions": "live_sessions",
}


@app.command("list")
def list_machines(tenant: InTenant = None, limit: Limit = None, as_json: AsJson = False) -> None:
    """List machines, with when each was last seen."""
    client = connect()
    machines = first(client, "machines", limit, tenant_id=lookup.tenant_id(client, tenant))
    print_list(machines, _COLUMNS, as_json, empty="No machines.")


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
            " To keep a room, first run `relay admin room transfer`."
        )
    confirm(loss, yes)
    answer = client.call("DELETE", f"/v1/rooms/machines/{machine_id}")
    report(
        answer, as_json, f"Deleted {label(found, 'machine')} and {counted(answer['deleted_rooms'], 'room')}."
    )
