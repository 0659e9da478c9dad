"""Reading the log. Each page is one statement, which takes no lock and writes nothing."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from relay.server.access.rooms.access import ACCESS, CALLER, MEMBERSHIP, check_member
from relay.server.messages.entries.page_limit import fit, within_bytes
from relay.server.messages.entries.rules import check_group, not_a_thread
from relay.server.messages.entries.schemas import (
    EntriesQuery,
    Entry,
    EntryPage,
    ReplyState,
    Thread,
    ThreadPage,
    ThreadsQuery,
)
from relay.server.platform.db.sql import Db, Row, Sql
from relay.shared.errors import Code, Refusal

REPLIES = """
    CASE WHEN entry.reply_required THEN (
        SELECT json_agg(json_build_array(session_id, state, reply_entry_id) ORDER BY session_id)
        FROM deliveries WHERE room_id = entry.room_id AND entry_id = entry.entry_id
    ) END
"""
# A row begins with these, for `entry_of`. The driver reads text much faster than it reads ids.
ENTRY = f"""
    entry.entry_id, entry.thread_id, entry.kind, entry.content, entry.author_session_id::text AS author,
    entry.created_at, entry.ping::text[] AS pinged,
    entry.title, entry.reply_to, entry.reply_required, {REPLIES} AS replies
"""


def with_entries(access: str, source: str, selection: str) -> Sql:
    return Sql(
        f"""
        SELECT {ENTRY}, {access}
        FROM {source} LEFT JOIN LATERAL ({within_bytes(selection, "entry_id")}) entry ON true
        WHERE {CALLER}
    """,
        depth=2,
    )


_UPWARD = "entry_id > :after ORDER BY entry_id LIMIT :rows"
_LOG = with_entries(
    ACCESS,
    MEMBERSHIP,
    f"SELECT * FROM entries WHERE room_id = room.room_id AND {_UPWARD}",
)
# Thread ids are unique across the relay, so once the thread is known to be this room's, its id is enough.
_THREAD = with_entries(
    f"{ACCESS}, first.thread_id AS first_thread_id",
    f"{MEMBERSHIP} LEFT JOIN entries first ON first.room_id = room.room_id AND first.entry_id = :thread_id",
    f"SELECT * FROM entries WHERE thread_id = first.entry_id AND {_UPWARD}",
)
_ONE = Sql(f"""
    SELECT {ENTRY}, {ACCESS}
    FROM {MEMBERSHIP} LEFT JOIN entries entry ON entry.room_id = room.room_id AND entry.entry_id = :entry_id
    WHERE {CALLER}
""")

_STORED = Sql(f"SELECT {ENTRY} FROM entries entry WHERE room_id = :room_id AND entry_id = :entry_id")
_THREADS = Sql(f"""
    SELECT {ACCESS}, first.*
    FROM {MEMBERSHIP} LEFT JOIN LATERAL (
        SELECT entry.* FROM (
            SELECT thread_id FROM threads WHERE room_id = room.room_id AND thread_id > :after
            ORDER BY thread_id LIMIT :rows
        ) thread,
        LATERAL (
            SELECT thread_id, title, kind, author_session_id, created_at FROM entries
            WHERE room_id = :room_id AND entry_id = thread.thread_id LIMIT 1
        ) entry
    ) first ON true
    WHERE {CALLER} ORDER BY first.thread_id
""")


def no_such_entry() -> Refusal:
    return Refusal(Code.NOT_FOUND, "No such entry in this room.")


def reply_states(rows: list[Any]) -> list[ReplyState]:
    return [
        {"session_id": session_id, "state": state}
        if reply_entry_id is None
        else {"session_id": session_id, "state": state, "reply_entry_id": reply_entry_id}
        for session_id, state, reply_entry_id in rows
    ]


def entry_of(room_id: str, row: Row | Sequence[Any]) -> Entry:
    entry_id, thread_id, kind, content, author, created_at, ping, title, reply_to, required, replies = row[
        :11
    ]
    entry: Entry = {
        "entry_id": entry_id,
        "thread_id": thread_id,
        "group_id": room_id,
        "kind": kind,
        "content": content,
        "author_session_id": author,
        "created_at": created_at,
        "source": "sdk",
        "ping": ping,
    }
    if title is not None:
        entry["title"] = title
    if reply_to is not None:
        entry["reply_to"] = reply_to
    if required:
        entry["reply_required"] = True
        entry["replies"] = reply_states(replies or [])
    return entry


def entries_of(room_id: str, rows: list[Row]) -> list[Entry]:
    """With nothing to give, a statement still has one row, for the caller's access."""
    found = [entry_of(room_id, row) for row in rows if row[0] is not None]
    # Postgres would copy every entry to sort them.
    return sorted(found, key=itemgetter("entry_id"))


def page_of(entries: list[Entry], after: int, limit: int) -> EntryPage:
    def wrap(page: list[Entry], has_more: bool) -> EntryPage:
        return {"entries": page, "after": page[-1]["entry_id"] if page else after, "has_more": has_more}

    return wrap(*fit(entries, limit, wrap))


async def entries(db: Db, credential: bytes, room_id: str, query: EntriesQuery) -> EntryPage:
    statement = _LOG if query.thread_id is None else _THREAD
    rows = await statement.rows(
        db, credential=credential, room_id=room_id, rows=query.limit + 1, **vars(query)
    )
    access = check_member(rows[0] if rows else None)
    check_group(query.group_id, room_id)
    if query.thread_id is not None and access["first_thread_id"] != query.thread_id:
        raise no_such_entry() if access["first_thread_id"] is None else not_a_thread()
    return page_of(entries_of(room_id, rows), query.after, query.limit)


async def threads(db: Db, credential: bytes, room_id: str, query: ThreadsQuery) -> ThreadPage:
    rows = await _THREADS.rows(
        db, credential=credential, room_id=room_id, rows=query.limit + 1, **vars(query)
    )
    check_member(rows[0] if rows else None)
    check_group(query.group_id, room_id)
    # Fifty titles are far from the limit in bytes.
    page: list[Thread] = [
        {
            "thread_id": row["thread_id"],
            "title": row["title"],
            "kind": row["kind"],
            "author_session_id": row["author_session_id"],
            "created_at": row["created_at"],
        }
        for row in rows[: query.limit]
        if row["thread_id"] is not None
    ]
    after = page[-1]["thread_id"] if page else query.after
    return {"entries": page, "after": after, "has_more": len(rows) > query.limit}


async def entry(db: Db, credential: bytes, room_id: str, entry_id: int) -> Entry:
    row = check_member(await _ONE.row(db, credential=credential, room_id=room_id, entry_id=entry_id))
    if row["entry_id"] is None:
        raise no_such_entry()
    return entry_of(room_id, row)


async def stored_entry(db: Db, room_id: str, entry_id: int) -> Entry:
    """For a caller that is already authorised."""
    row = await _STORED.row(db, room_id=room_id, entry_id=entry_id)
    if row is None:
        raise no_such_entry()
    return entry_of(room_id, row)
