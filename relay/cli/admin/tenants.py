"""`relay admin tenant`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from relay.cli.admin import export, lookup
from relay.cli.admin.limits import MaxBytes, MaxMachines, MaxRooms, RetentionDays, given
from relay.cli.admin.lookup import Tenant, label
from relay.cli.admin.tokens import shown_once
from relay.cli.admin_api import ADMIN, Limit, Search, connect, first
from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, Columns, counted, moment, print_item, print_list, report, size
from relay.shared.errors import CommandError

app = typer.Typer(name="tenant", help="Teams, each with its own tokens, machines, rooms and quotas.")


def _usage(used: str, quota: str, shown: Callable[[int], str] = str) -> Callable[[Any], str]:
    return lambda tenant: " of ".join(shown(tenant[key]) for key in (used, quota) if key in tenant)


_COLUMNS: Columns = {
    "Id": "tenant_id",
    "Name": "name",
    "State": lambda tenant: "suspended" if tenant["suspended"] else "active",
    "Machines": _usage("machines", "max_machines"),
    "Rooms": _usage("rooms", "max_rooms"),
    "Entries": "entries",
    "Stored": _usage("stored_bytes", "max_bytes", size),
    "Retention": lambda tenant: (days := tenant.get("retention_days")) and counted(days, "day"),
}
_DETAILS: Columns = {**_COLUMNS, "Created": lambda tenant: moment(tenant["created_at"])}


def _path(tenant: Any) -> str:
    return f"{ADMIN}/tenants/{tenant['tenant_id']}"


@app.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    max_machines: MaxMachines = None,
    max_rooms: MaxRooms = None,
    max_bytes: MaxBytes = None,
    retention_days: RetentionDays = None,
    as_json: AsJson = False,
) -> None:
    """Create a tenant, and print its first admin token."""
    limits = given(
        max_machines=max_machines, max_rooms=max_rooms, max_bytes=max_bytes, retention_days=retention_days
    )
    tenant = connect().post(f"{ADMIN}/tenants", {"name": name, **limits})
    report(tenant, as_json, f"Created {label(tenant, 'tenant')}.", *shown_once(tenant["token"]))


@app.command("list")
def list_tenants(search: Search = None, limit: Limit = None, as_json: AsJson = False) -> None:
    """List tenants, with their usage and quotas."""
    print_list(first(connect(), "tenants", limit, q=search), _COLUMNS, as_json, empty="No tenants.")


@app.command()
def show(tenant: Tenant, as_json: AsJson = False) -> None:
    """Show one tenant."""
    print_item(lookup.tenant(connect(), tenant), _DETAILS, as_json)


@app.command()
def change(
    tenant: Tenant,
    name: Annotated[str | None, typer.Option(help="Its new name.")] = None,
    max_machines: MaxMachines = None,
    max_rooms: MaxRooms = None,
    max_bytes: MaxBytes = None,
    retention_days: RetentionDays = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Change a tenant's name, quotas or retention. `none` lifts a limit."""
    limits = given(
        max_machines=max_machines, max_rooms=max_rooms, max_bytes=max_bytes, retention_days=retention_days
    )
    changes = {**limits} if name is None else {**limits, "name": name}
    if not changes:
        raise CommandError("Say what to change, such as --max-rooms 20 or --retention-days none.")
    client = connect()
    found = lookup.tenant(client, tenant)
    days = limits.get("retention_days")
    if days and days < found.get("retention_days", float("inf")) and not yes:
        old = client.get(f"{_path(found)}/retention", days=days)
        confirm(
            f"This deletes, now and from now on, every thread of {label(found, 'tenant')} "
            f"with no entry in the last {counted(days, 'day')}. "
            f"Now that is {counted(old['threads'], 'thread')} "
            f"with {counted(old['entries'], 'entry', 'entries')}, in {counted(old['rooms'], 'room')}.",
            yes,
        )
    print_item(client.call("PATCH", _path(found), changes), _DETAILS, as_json)


@app.command()
def suspend(tenant: Tenant, as_json: AsJson = False) -> None:
    """Refuse a tenant's tokens, machines and rooms. Nothing is lost."""
    client = connect()
    changed = client.post(f"{_path(lookup.tenant(client, tenant))}/suspend")
    report(changed, as_json, f"Suspended {label(changed, 'tenant')}.")


@app.command()
def resume(tenant: Tenant, as_json: AsJson = False) -> None:
    """End a tenant's suspension."""
    client = connect()
    changed = client.post(f"{_path(lookup.tenant(client, tenant))}/resume")
    report(changed, as_json, f"Resumed {label(changed, 'tenant')}.")


@app.command("export")
def export_tenant(
    tenant: Tenant,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A private file, not stdout.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Write all that a tenant holds, but for its credentials, as JSON Lines."""
    client = connect()
    found = lookup.tenant(client, tenant)
    export.warn_of_omissions(found)
    lines = export.whole(client.lines(f"{_path(found)}/export"))
    if output is None or output == Path("-"):
        export.to_stdout(lines)
        return
    count = export.to_file(lines, output, yes)
    summary = {"tenant_id": found["tenant_id"], "file": str(output), "lines": count}
    report(summary, as_json, f"Exported {label(found, 'tenant')} to {output}: {count} lines.")


@app.command()
def delete(tenant: Tenant, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete a tenant with its tokens, machines, rooms and entries."""
    client = connect()
    found = lookup.tenant(client, tenant)
    confirm(
        f"This deletes {label(found, 'tenant')} with its tokens, {counted(found['machines'], 'machine')}, "
        f"{counted(found['rooms'], 'room')} and {counted(found['entries'], 'entry', 'entries')}."
        + export.also_lost(found),
        yes,
    )
    report(client.call("DELETE", _path(found)), as_json, f"Deleted {label(found, 'tenant')}.")
