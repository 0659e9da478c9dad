"""`relay admin entry`."""

from typing import Annotated

import typer

from relay.cli.admin import lookup
from relay.cli.admin.lookup import InTenant, Room, label
from relay.cli.admin_api import connect
from relay.cli.confirmation import STILL_KNOWN, Yes, confirm
from relay.cli.output import AsJson, counted, moment, report
from relay.cli.redact_quoted import offer_sources

app = typer.Typer(name="entry", help="Entries in a room's log.")


@app.command()
def redact(
    room: Room,
    entry: Annotated[int, typer.Argument(metavar="ENTRY", min=1, help="The entry's id.")],
    tenant: InTenant = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Replace an entry's content and title with a marker."""
    client = connect()
    found = lookup.room(client, room, tenant)
    described = f"entry {entry} in {label(found, 'room')}"
    # Not its text, which is often a secret: with no terminal, this sentence becomes an error.
    old = client.get(f"/relay/v1/admin/rooms/{found['room_id']}/entries/{entry}")
    size = (
        f"{counted(len(old['content']), 'character')} and {counted(len(old.get('attachments', ())), 'file')}"
    )
    written = f"by {old['author_title']} at {moment(old['created_at'])}"
    confirm(f"This erases {described} for good: {size}, {written}.", yes)
    report(
        client.post(f"/relay/v1/rooms/{found['room_id']}/entries/{entry}/redact"),
        as_json,
        f"Redacted {described}.",
        STILL_KNOWN,
    )
    room_id = found["room_id"]
    offer_sources(
        client, room_id, entry, lambda each: f"`relay admin entry redact {room_id} {each}`", ask=not yes
    )
