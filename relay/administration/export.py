"""A tenant as JSON Lines. It is read a page at a time, so memory stays flat and no connection is held."""

from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

import orjson

from relay.administration import audit_log, listings
from relay.administration.schemas import AuditQuery, Page, TenantItem
from relay.attachments import reading as attachments
from relay.attachments.schemas import Attachment
from relay.db.sql import Db
from relay.history.operations import next_batch
from relay.http.call import Call
from relay.tenants.operations import Admin

FORMAT = 1

_WHY_OMITTED = "The sealed answers of open rounds are left out. Close or cancel those, and export again."


def _line(kind: str, item: Any) -> bytes:
    omitted = {"omitted": _WHY_OMITTED} if "sealed_answers" in item else {}
    return orjson.dumps({"type": kind, **item, **omitted}, option=orjson.OPT_APPEND_NEWLINE)


async def _file_lines(call: Call, room_id: str, file: Attachment) -> AsyncIterator[bytes]:
    """They stop short if the file is redacted or removed meanwhile."""
    place = {"room_id": room_id, "entry_id": file["entry_id"], "number": file["number"]}
    call.restart_deadline()
    stored, start = await call.read(attachments.stored, room_id, file["entry_id"], file["number"]), 0
    while stored and start < file["size"]:
        call.restart_deadline()
        if not (data := await call.read(attachments.chunk, stored.attachment_id, start)):
            return
        yield _line("attachment_chunk", {**place, "start": start, "base64": b64encode(data).decode()})
        start += len(data)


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
            for file in (file for entry in batch for file in entry.get("attachments", ())):
                async for line in _file_lines(call, room_id, file):
                    yield line
            after = batch[-1]["entry_id"]
    async for event in every(audit_log.page):
        yield _line("audit", event)
    yield _line("end", {})
