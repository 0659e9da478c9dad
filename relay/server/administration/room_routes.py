"""Machines, rooms and invitations. What a room's owner may do as well is under /relay/v1/rooms."""

from typing import Annotated, Any

from fastapi import Query

from relay.server.access.machines.callers import AsAnyone
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.schemas import RoomAnswer
from relay.server.access.tenants.callers import AsAdmin
from relay.server.access.tenants.operations import SERVER
from relay.server.administration import leaked_links, list_by_name, listings, revoke_access
from relay.server.administration.schemas import (
    ActivityQuery,
    GivenAccess,
    InviteItem,
    InvitesQuery,
    KeyItem,
    KeysQuery,
    LeakedLink,
    MachineItem,
    MachinesQuery,
    MemberItem,
    Page,
    PageQuery,
    Revocation,
    RevocationPreview,
    Revoked,
    RoomItem,
    RoomsQuery,
    Search,
    SearchQuery,
    SubscriptionItem,
    SubscriptionsQuery,
    Transfer,
)
from relay.server.messages.entries.schemas import Entry
from relay.server.messages.history import hourly_counts
from relay.server.messages.history import operations as history
from relay.server.messages.history.schemas import NamedEntry, Tally
from relay.server.participants.redact import redact
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Digits, EntryId, Id, Ok

route = Router("/relay/v1", "Administration")


@route("POST", "/admin/search", errors=[404])
async def search_list(call: Call, admin: AsAdmin, body: Search) -> Page[dict[str, Any]]:
    """A page of any admin list. It changes nothing, and is a POST to keep a pasted secret out of URLs."""
    return await call.read(list_by_name.search, admin, body)


@route("GET", "/admin/machines")
async def list_machines(
    call: Call, admin: AsAdmin, query: Annotated[MachinesQuery, Query()]
) -> Page[MachineItem]:
    """Machines, with when each was last seen."""
    return await call.read(listings.MACHINES.page, admin, query)


@route("POST", "/admin/machines/{machine_id}/suspend", errors=[404])
async def suspend_machine(call: Call, admin: AsAdmin, machine_id: Id) -> Ok:
    """Refuse a machine, its keys and its invitations from now on. Only its subscriptions end."""
    await call.write(revoke_access.suspend_machine, admin, machine_id, True)
    return OK


@route("POST", "/admin/machines/{machine_id}/resume", errors=[404])
async def resume_machine(call: Call, admin: AsAdmin, machine_id: Id) -> Ok:
    """End a machine's suspension."""
    await call.write(revoke_access.suspend_machine, admin, machine_id, False)
    return OK


@route("GET", "/admin/rooms")
async def list_all_rooms(call: Call, admin: AsAdmin, query: Annotated[RoomsQuery, Query()]) -> Page[RoomItem]:
    """Rooms, with their usage."""
    return await call.read(listings.ROOMS.page, admin, query)


@route("GET", "/admin/activity")
async def read_recent_activity(
    call: Call, admin: AsAdmin, query: Annotated[ActivityQuery, Query()]
) -> Page[Tally]:
    """Entries written in each hour of the last 14 days, oldest first."""
    return {"items": await call.read(hourly_counts.recent, admin, query.tenant_id)}


@route("GET", "/admin/rooms/{room_id}/members", errors=[404])
async def list_room_members(
    call: Call, admin: AsAdmin, room_id: Id, query: Annotated[SearchQuery, Query()]
) -> Page[MemberItem]:
    """A room's members, each with the invitation by which it joined."""
    await call.read(rooms.find_for, admin, room_id)
    return await call.read(listings.MEMBERS.page, admin, query, room_id=room_id)


@route("GET", "/admin/rooms/{room_id}/entries/{entry_id}", errors=[404])
async def inspect_entry(call: Call, admin: AsAdmin, room_id: Id, entry_id: Digits[EntryId]) -> NamedEntry:
    """One entry, as the tenant's export has it, to check before redacting it."""
    await call.read(rooms.find_for, admin, room_id)
    entry = await call.read(history.one, room_id, entry_id)
    # Its author may be a former guest, whose name today is its own tenant's business.
    entry.pop("author_machine_name", None)
    entry["author_display_name"] = entry["author_title"]
    return entry


@route("GET", "/admin/invites")
async def list_all_invites(
    call: Call, admin: AsAdmin, query: Annotated[InvitesQuery, Query()]
) -> Page[InviteItem]:
    """Invitations, with who used each."""
    return await call.read(listings.INVITES.page, admin, query)


@route("POST", "/admin/invites/find", errors=[404])
async def find_invite(call: Call, admin: AsAdmin, body: LeakedLink) -> InviteItem:
    """The invitation behind a link. It changes nothing, and is a POST to keep the link out of URLs."""
    return await call.read(leaked_links.find, admin, body.link)


@route("GET", "/admin/keys")
async def list_all_keys(call: Call, admin: AsAdmin, query: Annotated[KeysQuery, Query()]) -> Page[KeyItem]:
    """The keys and device links in force in the tenant's rooms, with when each was last used."""
    return await call.read(listings.KEYS.page, admin, query)


@route("POST", "/admin/keys/find", errors=[404])
async def find_key(call: Call, admin: AsAdmin, body: LeakedLink) -> KeyItem:
    """What a pasted key or device link is. It changes nothing, and is a POST to keep that out of URLs."""
    return await call.read(leaked_links.find_key, admin, body.link)


@route("GET", "/admin/subscriptions")
async def list_all_subscriptions(
    call: Call, admin: AsAdmin, query: Annotated[SubscriptionsQuery, Query()]
) -> Page[SubscriptionItem]:
    """Subscriptions to notices, without their URLs."""
    return await call.read(listings.SUBSCRIPTIONS.page, admin, query)


@route("GET", "/rooms/{room_id}/invites", errors=[404])
async def list_invites(
    call: Call, caller: AsAnyone, room_id: Id, query: Annotated[PageQuery, Query()]
) -> Page[InviteItem]:
    """One room's invitations, with who used each. For the owner or an admin."""
    rooms.check_owner(caller, await call.read(rooms.find_for, caller, room_id))
    return await call.read(listings.INVITES.page, SERVER, query, room_id=room_id)


@route("POST", "/rooms/{room_id}/invites/{invite_id}/preview", errors=[404])
async def preview_revocation(
    call: Call, caller: AsAnyone, room_id: Id, invite_id: Id, body: RevocationPreview
) -> GivenAccess:
    """What came of an invitation and still gives access. It changes nothing. For the owner or an admin."""
    return await call.read(leaked_links.made, caller, room_id, invite_id, body.take_back)


@route("POST", "/rooms/{room_id}/invites/{invite_id}/revoke", errors=[404, 409])
async def revoke_and_evict(
    call: Call, caller: AsAnyone, room_id: Id, invite_id: Id, body: Revocation
) -> Revoked:
    """Revoke an invitation, and with `evict` end what came of it. For the owner or an admin."""
    return await leaked_links.revoke(call, caller, room_id, invite_id, body)


@route("POST", "/rooms/{room_id}/transfer", errors=[404, 409], keys=False)
async def transfer_room(call: Call, caller: AsAnyone, room_id: Id, body: Transfer) -> RoomAnswer:
    """Give a room to another member of the same tenant. For the owner or an admin."""
    return (await call.write(rooms.transfer, caller, room_id, body.machine_id)).answer()


@route("POST", "/rooms/{room_id}/entries/{entry_id}/redact", errors=[404])
async def redact_entry(call: Call, caller: AsAnyone, room_id: Id, entry_id: Digits[EntryId]) -> Entry:
    """Replace an entry's content and title with a marker. For its author's machine or a moderator."""
    return await call.write(redact, caller, room_id, entry_id)
