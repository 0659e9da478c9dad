"""`relay admin invite`."""

from collections.abc import Iterable
from typing import Annotated, Any

import typer

from relay.cli.admin import given_access, lookup
from relay.cli.admin.lookup import InTenant, Room, label
from relay.cli.admin_api import Limit, Search, connect, first
from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, Columns, moment, print_item, print_list, report, say, warn
from relay.cli.participant.keys import warn_of_reach
from relay.cli.participant.options import Hours, Uses
from relay.client import links
from relay.client.invitations import invite

app = typer.Typer(name="invite", help="Invitations, and who joined by them.")

Invitation = Annotated[
    str, typer.Argument(metavar="INVITATION", help="Its id or its link, or - to read the link from stdin.")
]


def _names(uses: Iterable[Any]) -> str:
    return ", ".join(
        f"{use['name']} ({use['machine_id'][:8]}{'' if use['still_member'] else ', gone'})" for use in uses
    )


def _path(invitation: Any) -> str:
    return f"/relay/v1/rooms/{invitation['room_id']}/invites/{invitation['invite_id']}"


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
    """Show one invitation, such as the one behind a leaked link, with whatever came of it."""
    client = connect()
    found = lookup.invitation(client, invitation)
    its = client.post(f"{_path(found)}/preview", {"take_back": True})
    print_item({**found, "made": its}, {**_COLUMNS, "Room id": "room_id"}, as_json)
    if not as_json:
        say(*given_access.lines(its) or ["Nothing that came of it still gives access."])


@app.command()
def create(
    room: Room, uses: Uses = 1, hours: Hours = 24, tenant: InTenant = None, as_json: AsJson = False
) -> None:
    """Make an invitation to a room, and print its link."""
    client = connect()
    answer = invite(client, lookup.room(client, room, tenant)["room_id"], uses, hours)
    report(answer.json, as_json, answer.invite_url)
    if not as_json:
        link = links.parse(answer.invite_url)
        warn_of_reach(link.origin, link.fingerprint)


@app.command()
def revoke(
    invitation: Invitation,
    evict: Annotated[
        bool, typer.Option("--evict", help="Also end what came of it, but for the room's owner.")
    ] = False,
    take_back: Annotated[
        bool, typer.Option("--take-back", help="Evict, and take the room from an owner that came of it.")
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Revoke an invitation, so that its link admits nobody else."""
    client = connect()
    found = lookup.invitation(client, invitation)
    described = f'invitation {found["invite_id"]} to room "{found["room_name"]}"'
    its = client.post(f"{_path(found)}/preview", {"take_back": take_back})
    staying = [
        f"The owner came of it, and stays with all that it gave: {given_access.owning(room)}. "
        "See --take-back."
        for room in (() if take_back else its["rooms"])
    ]
    if evict or take_back:
        its = its if take_back else {**its, "rooms": []}
        also = given_access.ending(its, given_access.KINDS)
        warn(*given_access.lines(its))
        confirm(" ".join([f"This revokes {described}{also and f', and will {also}'}.", *staying]), yes)
    answer = client.post(f"{_path(found)}/revoke", {"evict": evict, "take_back": take_back})

    # Someone may have joined between the first look and the revocation.
    uses = lookup.invitation(client, found["invite_id"])["used_by"]
    known = {each["machine_id"]: each for each in (*uses, *its["members"], *its["rooms"])}
    lines = [f"Revoked {described}.", *given_access.outcome(its, answer)]
    lines += [
        f"Removed {label(known[each], 'machine')} from the room."
        for each in answer["evicted"]
        if each in known
    ]
    if answer["evicted"]:
        lines.append("A removed machine counts toward its tenant's quota until `relay admin machine delete`.")
    if not (evict or take_back) and (left := given_access.ending(its, ("invites", "rights"))):
        lines.append(f"To {left}, add --evict.")
    report(answer, as_json, *lines, *staying)
