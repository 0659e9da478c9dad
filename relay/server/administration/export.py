"""A tenant as JSON Lines. It is read a page at a time, so memory stays flat and no connection is held."""

from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

import orjson

from relay.server.access.tenants.operations import Admin
from relay.server.administration import audit_log, export_rounds, listings
from relay.server.administration.schemas import AuditQuery, Page, TenantItem
from relay.server.messages.attachments import contents
from relay.server.messages.attachments.schemas import Attachment
from relay.server.messages.history.operations import next_batch
from relay.server.platform.db.sql import Db, Sql, without_nulls
from relay.server.platform.requester import Requester

# A reader skips the types and fields that it does not know, so adding some leaves the format as it is.
FORMAT = 1

_WHY_OMITTED = "The sealed answers of open rounds are left out. Close or cancel those, and export again."
_NO_ID = "00000000-0000-0000-0000-000000000000"

_POLICY = Sql("SELECT mode, director, ping_budget, paused_after FROM rooms WHERE room_id = :room_id")
_BY_PEOPLE = Sql("""
    SELECT entry.entry_id FROM unnest(CAST(:entry_ids AS bigint[])) wanted, LATERAL (
        SELECT entry_id, by_person FROM entries WHERE room_id = :room_id AND entry_id = wanted LIMIT 1
    ) entry WHERE by_person
""")


class _Rows:
    """A room's rows in the order of their key. `start` has the key's columns, with values below any."""

    def __init__(self, columns: str, source: str, **start: object) -> None:
        key, after = ", ".join(start), ", ".join(f":{name}" for name in start)
        self._start = start
        self._page = Sql(f"""
            SELECT room_id, {key}, {columns} FROM {source}
            WHERE room_id = :room_id AND ({key}) > ({after}) ORDER BY {key} LIMIT 500
        """)

    async def lines(self, requester: Requester, kind: str, room_id: str) -> AsyncIterator[bytes]:
        after = self._start
        while True:
            requester.restart_deadline()
            if not (rows := await requester.read(self._page.rows, room_id=room_id, **after)):
                return
            yield b"".join(_line(kind, without_nulls(row)) for row in rows)
            after = {name: rows[-1][name] for name in after}


_ROWS = {
    "session": _Rows(
        """
        title, about, standing_ms, claim.person, released, dismissed_as,
        greatest(position, furthest) AS read_through, read_ids AS also_read, ARRAY(
            SELECT json_build_array(greatest(first_id, position + 1), last_id) FROM marker_gaps
            WHERE machine_id = claim.machine_id AND room_id = claim.room_id AND session_id = claim.session_id
                AND last_id > position
            ORDER BY last_id
        ) AS skipped
        """,
        """
        bonds claim LEFT JOIN sessions USING (room_id, session_id, machine_id)
        LEFT JOIN markers USING (room_id, session_id, machine_id)
        """,
        session_id=_NO_ID,
        machine_id=_NO_ID,
    ),
    "delivery": _Rows(
        "machine_id, state, reply_required, reply_entry_id, decline_entry_id",
        "deliveries",
        entry_id=0,
        session_id=_NO_ID,
    ),
    "task": _Rows(
        """
        state, requester_id, requester_person, holder_id, holder_machine_id, holder_title, after_ids,
        waits_for, concern, entry_id, changed_at
        """,
        "tasks",
        task_id=0,
    ),
    "quotation": _Rows("source_id, start, length", "copies", thread_id=0, entry_id=0, position=0),
    "pin": _Rows("thread_id, pin_id, pinned_by_session_id, pinned_by, pinned_at", "pins", entry_id=0),
}


def _line(kind: str, item: Any) -> bytes:
    omitted = {"omitted": _WHY_OMITTED} if "sealed_answers" in item else {}
    return orjson.dumps({"type": kind, **item, **omitted}, option=orjson.OPT_APPEND_NEWLINE)


async def _file_lines(requester: Requester, room_id: str, file: Attachment) -> AsyncIterator[bytes]:
    """They stop short if the file is redacted or removed meanwhile."""
    place = {"room_id": room_id, "entry_id": file["entry_id"], "number": file["number"]}
    requester.restart_deadline()
    stored, start = await requester.read(contents.stored, room_id, file["entry_id"], file["number"]), 0
    while stored and start < file["size"]:
        requester.restart_deadline()
        if not (data := await requester.read(contents.chunk, stored.attachment_id, start)):
            return
        yield _line("attachment_chunk", {**place, "start": start, "base64": b64encode(data).decode()})
        start += len(data)


async def export_tenant(requester: Requester, tenant: TenantItem) -> AsyncIterator[bytes]:
    """The last line has the type `end`, so that a reader can tell a whole export from part of one."""
    admin = Admin("export", tenant["tenant_id"])
    query = AuditQuery.model_construct(limit=200)

    async def every(page: Callable[[Db, Admin, AuditQuery], Awaitable[Page[Any]]]) -> AsyncIterator[Any]:
        cursor = None
        while True:
            requester.restart_deadline()
            found = await requester.read(page, admin, query.model_copy(update={"cursor": cursor}))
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
        requester.restart_deadline()
        policy = await requester.read(_POLICY.row, room_id=room_id)
        yield _line("room", room | without_nulls(policy or {}))
        for kind, listing in (
            ("member", listings.MEMBERS),
            ("invite", listings.INVITES),
            ("key", listings.KEYS),
        ):
            async for item in every(partial(listing.page, room_id=room_id)):
                yield _line(kind, {"room_id": room_id, **item})
        after = 0
        while True:
            requester.restart_deadline()
            if not (batch := await requester.read(next_batch, room_id, after)):
                break
            ids = [entry["entry_id"] for entry in batch]
            by_people = {
                row[0] for row in await requester.read(_BY_PEOPLE.rows, room_id=room_id, entry_ids=ids)
            }
            yield b"".join(
                _line("entry", {**entry, "by_person": entry["entry_id"] in by_people}) for entry in batch
            )
            for file in (file for entry in batch for file in entry.get("attachments", ())):
                async for line in _file_lines(requester, room_id, file):
                    yield line
            after = batch[-1]["entry_id"]
        for kind, rows in _ROWS.items():
            async for line in rows.lines(requester, kind, room_id):
                yield line
        async for kind, item in export_rounds.items(requester, room_id):
            yield _line(kind, item)
    async for item in every(listings.SUBSCRIPTIONS.page):
        yield _line("subscription", item)
    async for event in every(audit_log.page):
        yield _line("audit", event)
    yield _line("end", {})
