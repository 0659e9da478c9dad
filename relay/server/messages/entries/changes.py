"""What has happened in a room other than a new entry, kept for a few minutes for event streams."""

from typing import Literal

from relay.server.access.rooms.access import require_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries.pages import REPLIES, reply_states
from relay.server.messages.entries.schemas import PAGE_ENTRIES
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue

Kind = Literal["reply", "redaction", "round", "council", "room", "read"]

# What each kind's id is called in its event. A round's id is its first entry's.
_SUBJECTS = {"reply": "entry_id", "redaction": "entry_id", "round": "round_id"}

_KEPT_MS = 600_000

_RECORD = Sql("INSERT INTO changes (room_id, kind, entry_id) VALUES (:room_id, :kind, :entry_id)")
_RECORD_EACH = Sql("""
    INSERT INTO changes (room_id, kind, entry_id) SELECT :room_id, :kind, unnest(CAST(:entry_ids AS bigint[]))
""")
_BETWEEN = Sql(f"""
    SELECT change_id, kind, entry_id, CASE WHEN kind = 'reply' THEN (
        SELECT {REPLIES} FROM entries entry WHERE room_id = :room_id AND entry_id = change.entry_id
    ) END AS replies
    FROM changes change WHERE room_id = :room_id AND change_id > :after AND change_id <= :until
    ORDER BY change_id LIMIT {PAGE_ENTRIES}
""")
_OLD = f"SELECT ctid FROM changes WHERE created_at < relay_now() - {_KEPT_MS} ORDER BY created_at"
FIND_OLD = queue.finder_of_any(queue.Kind.FORGET_CHANGES, _OLD)
_FORGET = Sql(f"DELETE FROM changes WHERE ctid = ANY (ARRAY({_OLD} LIMIT 2000))")


def of_replies(updated: str) -> str:
    """The statement that records a change for `updated`, a table of deliveries whose state was just set."""
    return f"""
        INSERT INTO changes (room_id, kind, entry_id)
        SELECT DISTINCT room_id, 'reply', entry_id FROM {updated} WHERE reply_required
    """


async def record(room: LockedRoom, kind: Kind, entry_id: int = 0) -> None:
    """The lock makes a room's changes become visible in order."""
    await _RECORD.run(room.db, room_id=room.room_id, kind=kind, entry_id=entry_id)
    hints.note(room.room_id, hints.CHANGES)


async def record_each(room: LockedRoom, kind: Kind, entry_ids: list[int]) -> None:
    await _RECORD_EACH.run(room.db, room_id=room.room_id, kind=kind, entry_ids=entry_ids)
    hints.note(room.room_id, hints.CHANGES)


async def between(
    db: Db, credential: bytes, room_id: str, after: int, until: int
) -> tuple[list[tuple[str, dict[str, object]]], int]:
    """The next few changes, each with its present state, and the cursor after them."""
    await require_member(db, credential, room_id)
    rows = await _BETWEEN.rows(db, room_id=room_id, after=after, until=until)
    found: dict[tuple[str, int], dict[str, object]] = {}
    for _, kind, entry_id, replies in rows:
        found[kind, entry_id] = ({_SUBJECTS[kind]: entry_id} if entry_id else {}) | (
            {"replies": reply_states(replies)} if replies else {}
        )
    return [(kind, data) for (kind, _), data in found.items()], rows[-1]["change_id"] if rows else until


async def forget_old_changes(db: Db, job: queue.Job) -> bool:
    return await _FORGET.run(db) > 0
