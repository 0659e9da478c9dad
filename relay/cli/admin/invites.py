"""`relay admin invite`."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from relay.cli.admin import lookup
from relay.cli.admin.api import Limit, Search, connect, first
from relay.cli.admin.lookup import InTenant, Room, label
from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, Columns, counted, moment, print_item, print_list, report
from relay.cli.participant.options import Hours, Uses
from relay.client.invitations import invite

app = typer.Typer(name="invite", help="Invitations, and who joined by them.")

Invitation = Annotated[
    str, typer.Argument(metavar="INVITATION", help="Its id or its link, or - to read the link from stdin.")
]


def _names(uses: Iterable[Any]) -> str:
    return ", ".join(
        f"{use['name']} ({use['machine_id'][:8]}{'' if use['still_member'] else ', gone'})" for use in uses
    )


def removable(invitation: Any) -> str:
    return _names(use for use in invitation["used_by"] if use["removable"])


_COLUMNS: Columns = {
    "Id": "invite_id",
    "Room": "room_name",
    "State": "state",
    "Makes": lambda invitation: "moderators" if invitation["moderator"] else "members",
    "Uses": lambda invitation: f"{invitation['uses']} of {invitation['max_uses']}",
    "Created": lambda invitation: moment(invitation["created_at"]),
    "Expires": lambda invitation: moment(invitation["expires_at"]),
    "Used by": lambda invitation: _names(invitation["used_by"]),
}


@app.command("list")
def list_invitations(
    room: Annotated[str | None, typer.Option(help="Only this room's.")] = None,
    tenant: InTenant = None,
    search: Search = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List invitations, with who used each."""
    client = connect()
    room_id = None if room is None else lookup.room(client, room, tenant)["room_id"]
    invitations = first(
        client, "invites", limit, q=search, tenant_id=lookup.tenant_id(client, tenant), room_id=room_id
    )
    print_list(invitations, _COLUMNS, as_json, empty="No invitations.")


@app.command()
def show(invitation: Invitation, as_json: AsJson = False) -> None:
    """Show one invitation, such as the one behind a leaked link."""
    print_item(lookup.invitation(connect(), invitation), {**_COLUMNS, "Room id": "room_id"}, as_json)


@app.command()
def create(
    room: Room, uses: Uses = 1, hours: Hours = 24, tenant: InTenant = None, as_json: AsJson = False
) -> None:
    """Make an invitation to a room, and print its link."""
    client = connect()
    answer = invite(client, lookup.room(client, room, tenant)["room_id"], uses, hours)
    report(answer.json, as_json, answer.invite_url)


@app.command()
def revoke(
    invitation: Invitation,
    evict: Annotated[bool, typer.Option("--evict", help="Also remove the members who used it.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Revoke an invitation, so that its link admits nobody else."""
    client = connect()
    found = lookup.invitation(client, invitation)
    described = f'invitation {found["invite_id"]} to room "{found["room_name"]}"'
    if evict:
        names = removable(found) or "nobody so far"
        confirm(f"This revokes {described}, and removes from the room {names}. An owner stays.", yes)
    path = f"/relay/v1/rooms/{found['room_id']}/invites/{found['invite_id']}/revoke"
    answer = client.post(path, {"evict": evict})

    # Someone may have joined between the first look and the revocation.
    uses = {use["machine_id"]: use for use in lookup.invitation(client, found["invite_id"])["used_by"]}
    lines = [f"Revoked {described}."]
    lines += [f"Removed {label(uses[each], 'machine')} from the room." for each in answer["evicted"]]
    if answer["evicted"]:
        lines.append("A removed machine counts toward its tenant's quota until `relay admin machine delete`.")
    if not evict and (staying := sum(use["removable"] for use in uses.values())):
        lines.append(f"The room still has {counted(staying, 'member')} who used it. See --evict.")
    report(answer, as_json, *lines)
