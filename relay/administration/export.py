"""A tenant as JSON Lines. It is read a page at a time, so memory stays flat and no connection is held."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

import orjson

from relay.administration import listings
from relay.administration.schemas import AuditQuery, Page, TenantItem
from relay.db.sql import Db
from relay.history.operations import next_batch
from relay.http.call import Call
from relay.tenants.operations import Admin

FORMAT = 1


def _line(kind: str, item: Any) -> bytes:
    return orjson.dumps({"type": kind, **item}, option=orjson.OPT_APPEND_NEWLINE)


async def export_tenant(call: Call, tenant: TenantItem) -> AsyncIterator[bytes]:
    """The last line has the type `end`, so that a reader can tell a whole export from part of one."""
    admin = Admin("export", tenant["tenant_id"])
    query = AuditQuery.model_construct(limit=200)

    async def every(page: Callable[[Db, Admin, AuditQuery], Awaitable[Page[Any]]]) -> AsyncIterator[Any]:
        cursor = None
        while True:
            call.restart_deadline()
            found = await call.read(page, admin, query.model_copy(update={"cursor": cursor}))
            for item in found["items"]:
                yield item
            if not (cursor := found.get("next")):
                return

    yield _line("tenant", {"format": FORMAT, **tenant})
    for kind, listing in (("token", listings.TOKENS), ("machine", listings.MACHINES)):
        async for item in every(listing.page):
            yield _line(kind, item)
    async for room in every(listings.ROOMS.page):
        room_id = room["room_id"]
        yield _line("room", room)
        for kind, listing in (("member", listings.MEMBERS), ("invite", listings.INVITES)):
            async for item in every(partial(listing.page, room_id=room_id)):
                yield _line(kind, {"room_id": room_id, **item})
        after = 0
        while True:
            call.restart_deadline()
            if not (batch := await call.read(next_batch, room_id, after)):
                break
            yield b"".join(_line("entry", entry) for entry in batch)
            after = batch[-1]["entry_id"]
    async for event in every(listings.audit):
        yield _line("audit", event)
    yield _line("end", {})
