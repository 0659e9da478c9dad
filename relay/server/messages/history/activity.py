"""Threads by their latest entry, with who still owes an answer in each."""

from typing import cast

from relay.server.access.rooms.access import require_member
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.entries.tables import AWAITED, BY_ACTIVITY, OPEN
from relay.server.messages.history.operations import AUTHOR
from relay.server.messages.history.schemas import ActiveThread, ActivityPage, BackwardQuery
from relay.server.platform.db.sql import Db, Sql, without_nulls

# So that the longest names still leave one thread within an answer.
_MOST_DEBTS = 200
_MOST_LOOKED_AT = 2000

# The relay's word about pins is in a thread of its own, which is listed only once somebody has answered it.
_IS_ABOUT_PINS = """EXISTS (
    SELECT FROM entry_events
    WHERE room_id = :room_id AND thread_id = thread.thread_id AND entry_id = thread.thread_id
        AND facts ->> 'type' IN ('entry.pinned', 'entry.unpinned')
    OFFSET 0
)"""
# A council's step is listed while it waits for an answer, or if somebody has said more there.
_IS_LISTED = f"""(
    (entry.in_step IS NULL AND (thread.entry_count > 1 OR NOT {_IS_ABOUT_PINS}))
    OR (SELECT true FROM deliveries WHERE thread_id = thread.thread_id AND {AWAITED} AND {OPEN} LIMIT 1)
    OR (
        SELECT true FROM entries
        WHERE thread_id = thread.thread_id AND entry_id > thread.thread_id AND in_step IS NULL LIMIT 1
    )
)"""
# Of a step, or of a council that another council called.
_COUNCIL = """(
    SELECT json_build_object('thread_id', entry_id, 'title', title) FROM entries
    WHERE room_id = :room_id AND entry_id <> thread.thread_id AND entry_id = coalesce(
        (SELECT family_id FROM council_steps WHERE thread_id = thread.thread_id LIMIT 1),
        (SELECT family_id FROM councils WHERE room_id = :room_id AND council_id = thread.thread_id)
    )
)"""
_ACTIVE = Sql(f"""
    SELECT thread.*, entry.title, entry.kind, entry.author_session_id, entry.created_at, {AUTHOR}, (
        SELECT coalesce(json_agg(named ORDER BY entry_id, title), '[]') FROM (
            SELECT debt.*, session.title, (SELECT name FROM machines WHERE machine_id = session.machine_id)
                AS machine_name
            FROM (
                SELECT session_id, min(entry_id) AS entry_id FROM (
                    SELECT session_id, entry_id FROM deliveries
                    WHERE thread_id = thread.thread_id AND {AWAITED} AND {OPEN} LIMIT {_MOST_LOOKED_AT}
                ) owed GROUP BY session_id LIMIT {_MOST_DEBTS}
            ) debt
            JOIN sessions session ON session.room_id = :room_id AND session.session_id = debt.session_id
        ) named
    ) AS owed, {_COUNCIL} AS council
    FROM (
        SELECT thread_id, last_entry_id, last_entry_at, entry_count FROM threads
        WHERE room_id = :room_id AND {BY_ACTIVITY} AND last_entry_id < :before
        ORDER BY last_entry_id DESC OFFSET 0
    ) thread,
    LATERAL (SELECT * FROM entries WHERE room_id = :room_id AND entry_id = thread.thread_id LIMIT 1) entry
    WHERE {_IS_LISTED}
    ORDER BY last_entry_id DESC LIMIT :rows
""")


async def threads(db: Db, credential: bytes, room_id: str, query: BackwardQuery) -> ActivityPage:
    await require_member(db, credential, room_id)
    rows = await _ACTIVE.rows(db, room_id=room_id, before=query.before, rows=query.limit + 1)
    found = [cast(ActiveThread, without_nulls(row)) for row in rows]

    def wrap(entries: list[ActiveThread], has_more: bool) -> ActivityPage:
        return {"entries": entries, "has_more": has_more}

    return wrap(*fit(found, query.limit, wrap))
