"""Reading the log in either direction, with its authors' names."""

from collections.abc import Sequence
from typing import cast

from relay.server.access.presence import display_name
from relay.server.access.rooms.access import require_member
from relay.server.messages.attachments.contents import OF_ENTRY, attachments_of
from relay.server.messages.entries import events
from relay.server.messages.entries.page_limit import fit, within_bytes
from relay.server.messages.entries.pages import ENTRY, entry_of, no_such_entry
from relay.server.messages.entries.rules import not_a_thread
from relay.server.messages.history.schemas import LogQuery, NamedEntry, NamedPage, Order
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.shapes import MAX_INTEGER

AUTHOR = """
    entry.author_title, entry.author_machine_id,
    (SELECT name FROM machines WHERE machine_id = entry.author_machine_id) AS author_machine_name
"""

_BATCH_ROWS = 500


def _named(selection: str, order: str) -> Sql:
    return Sql(f"""
        SELECT {ENTRY}, {AUTHOR}, entry.redacted_at, {OF_ENTRY} AS files, {events.OF_ENTRY} AS event
        FROM ({within_bytes(selection, order)}) entry ORDER BY {order}
    """)


def _span(place: str, order: str) -> Sql:
    between = "entry_id > :after AND entry_id < :before AND created_at >= :since"
    return _named(f"SELECT * FROM entries WHERE {place} AND {between} ORDER BY {order} LIMIT :rows", order)


_ORDERS = {"oldest": "entry_id", "newest": "entry_id DESC"}
_OF_ROOM = {name: _span("room_id = :room_id", order) for name, order in _ORDERS.items()}
_OF_THREAD = {name: _span("thread_id = :thread_id", order) for name, order in _ORDERS.items()}
_THREAD_OF = Sql("SELECT thread_id FROM entries WHERE room_id = :room_id AND entry_id = :entry_id")
_BY_IDS = """
    SELECT entry.* FROM unnest(CAST(:entry_ids AS bigint[])) chosen,
    LATERAL (SELECT * FROM entries WHERE room_id = :room_id AND entry_id = chosen LIMIT 1) entry
"""
_CHOSEN = {name: _named(_BY_IDS, order) for name, order in _ORDERS.items()}
# Ids rise with time, give or take the room's `clock_setback`, so halving finds an id beyond which no entry
# can be on the other side of a moment. `side` is -1 for a bound from below, and 1 for one from above.
_BOUND = Sql("""
    WITH RECURSIVE room AS (
        SELECT indexed_through, last_entry_id, CAST(:moment AS bigint) + :side * clock_setback AS moment
        FROM rooms WHERE room_id = :room_id
    ), span (low, high) AS (
        SELECT 0::bigint, indexed_through + 1 FROM room
        UNION ALL
        SELECT CASE WHEN early THEN middle + 1 ELSE low END, CASE WHEN early THEN high ELSE middle END
        FROM room, span, LATERAL (SELECT (low + high) / 2 AS middle) halved LEFT JOIN LATERAL (
            SELECT created_at < moment AND entry_id <= indexed_through AS early FROM entries
            WHERE room_id = :room_id AND entry_id >= middle ORDER BY entry_id LIMIT 1
        ) probe ON true
        WHERE low < high
    )
    SELECT (SELECT coalesce(max(low), 0) FROM span),
        EXISTS (SELECT FROM room WHERE indexed_through < last_entry_id)
""")
_THREADED = _named(
    """
    SELECT entry.* FROM (
        SELECT thread_id FROM threads WHERE room_id = :room_id AND thread_id >= :thread_id
        ORDER BY thread_id LIMIT :rows
    ) thread, LATERAL (
        SELECT * FROM entries WHERE thread_id = thread.thread_id
            AND entry_id > CASE WHEN thread.thread_id = :thread_id THEN CAST(:after AS bigint) ELSE 0 END
        ORDER BY entry_id LIMIT :rows
    ) entry
    LIMIT :rows
    """,
    "thread_id, entry_id",
)


def named_entry(room_id: str, row: Row) -> NamedEntry:
    entry = cast(NamedEntry, entry_of(room_id, row))
    entry["author_title"] = row["author_title"]
    if row["author_machine_id"] is not None:
        entry["author_machine_id"] = row["author_machine_id"]
        entry["author_machine_name"] = row["author_machine_name"]
    entry["author_display_name"] = display_name.of_author(entry)
    if row["redacted_at"] is not None:
        entry["redacted"] = True
    if row["files"]:
        entry["attachments"] = attachments_of(row["entry_id"], row["files"])
    if event := events.read(row["event"]):
        entry["event"] = event
    return entry


async def page(db: Db, credential: bytes, room_id: str, query: LogQuery) -> NamedPage:
    await require_member(db, credential, room_id)
    statements = _OF_ROOM
    if query.thread_id is not None:
        thread_id = await _THREAD_OF.value(db, room_id=room_id, entry_id=query.thread_id)
        if thread_id != query.thread_id:
            raise no_such_entry() if thread_id is None else not_a_thread()
        statements = _OF_THREAD
    span = vars(query) | {"since": query.since or 0}
    if query.since is not None:
        span = span | {"after": max(query.after, await first_at(db, room_id, query.since) - 1)}
    rows = await statements[query.order].rows(db, room_id=room_id, rows=query.limit + 1, **span)

    def wrap(entries: list[NamedEntry], has_more: bool) -> NamedPage:
        return {"entries": entries, "has_more": has_more}

    return wrap(*fit([named_entry(room_id, row) for row in rows], query.limit, wrap))


async def entry(db: Db, credential: bytes, room_id: str, entry_id: int) -> NamedEntry:
    await require_member(db, credential, room_id)
    return await one(db, room_id, entry_id)


# What follows is for callers that are already authorised.


async def one(db: Db, room_id: str, entry_id: int) -> NamedEntry:
    if not (found := await chosen(db, room_id, [entry_id])):
        raise no_such_entry()
    return found[0]


async def chosen(db: Db, room_id: str, entry_ids: Sequence[int], order: Order = "newest") -> list[NamedEntry]:
    """No more than one past what fits in an answer."""
    rows = await _CHOSEN[order].rows(db, room_id=room_id, entry_ids=entry_ids)
    return [named_entry(room_id, row) for row in rows]


async def first_at(db: Db, room_id: str, moment: int) -> int:
    """An id below which every entry is older than `moment`. Some from there on may be too."""
    return int(await _BOUND.value(db, room_id=room_id, moment=moment, side=-1))


async def end_before(db: Db, room_id: str, moment: int) -> int:
    """An id from which no entry is older than `moment`."""
    bound, has_unchecked_times = await _BOUND.one(db, room_id=room_id, moment=moment, side=1)
    return MAX_INTEGER if has_unchecked_times else int(bound)


async def next_batch(db: Db, room_id: str, after: int) -> list[NamedEntry]:
    """The next part of a room's log. Empty at its end."""
    rows = await _OF_ROOM["oldest"].rows(
        db, room_id=room_id, after=after, before=MAX_INTEGER, since=0, rows=_BATCH_ROWS
    )
    return [named_entry(room_id, row) for row in rows]


async def next_batch_by_thread(db: Db, room_id: str, thread_id: int, after: int) -> list[NamedEntry]:
    """The same, thread after thread."""
    rows = await _THREADED.rows(db, room_id=room_id, thread_id=thread_id, after=after, rows=_BATCH_ROWS)
    return [named_entry(room_id, row) for row in rows]
