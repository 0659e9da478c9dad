"""Any of the admin's lists, by its name."""

from collections.abc import Awaitable, Callable
from typing import Any

from relay.server.access.rooms import operations as rooms
from relay.server.access.tenants.operations import Admin
from relay.server.administration import audit_log, listings
from relay.server.administration.schemas import (
    AuditQuery,
    InvitesQuery,
    KeysQuery,
    MachinesQuery,
    NamedQuery,
    Page,
    RoomsQuery,
    Search,
    SearchQuery,
    SubscriptionsQuery,
)
from relay.server.platform.db.sql import Db
from relay.shared.errors import Code, Refusal

# What reads each, and its filters.
_LISTS: dict[str, tuple[Callable[..., Awaitable[Page[Any]]], set[str]]] = {
    "tenants": (listings.TENANTS.page, {*NamedQuery.model_fields}),
    "tokens": (listings.TOKENS.page, {*NamedQuery.model_fields}),
    "machines": (listings.MACHINES.page, {*MachinesQuery.model_fields}),
    "rooms": (listings.ROOMS.page, {*RoomsQuery.model_fields}),
    "members": (listings.MEMBERS.page, {*SearchQuery.model_fields, "room_id"}),
    "invites": (listings.INVITES.page, {*InvitesQuery.model_fields}),
    "keys": (listings.KEYS.page, {*KeysQuery.model_fields}),
    "subscriptions": (listings.SUBSCRIPTIONS.page, {*SubscriptionsQuery.model_fields}),
    "audit": (audit_log.page, {*AuditQuery.model_fields}),
}


async def search(db: Db, admin: Admin, request: Search) -> Page[Any]:
    page, filters = _LISTS[request.list]
    if unknown := sorted(request.model_fields_set - filters - {"list"}):
        raise Refusal(Code.INVALID_REQUEST, f"The list {request.list} takes no {unknown[0]}. Leave it out.")
    if request.list == "members":
        if request.room_id is None:
            raise Refusal(Code.INVALID_REQUEST, "Give the room_id whose members you want.")
        await rooms.find_for(db, admin, request.room_id)
    return await page(db, admin, request)
