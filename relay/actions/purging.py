"""Erasing a deleted room's rows, a batch at a time."""

from relay.db.sql import Db, Sql

_BATCH = 2000

_NEXT = Sql("SELECT room_id FROM rooms WHERE deleted_at IS NOT NULL ORDER BY deleted_at LIMIT 1")
_OF_ROOM = "room_id = :room_id"

# Children before their parents.
_STEPS = [
    Sql(f"DELETE FROM {table} WHERE ctid = ANY (ARRAY(SELECT ctid FROM {table} WHERE {rows} LIMIT {_BATCH}))")
    for table, rows in (
        ("deliveries", f"{_OF_ROOM} ORDER BY entry_id"),
        ("threads", f"{_OF_ROOM} ORDER BY thread_id"),
        ("entries", f"{_OF_ROOM} ORDER BY entry_id"),
        ("changes", _OF_ROOM),
        ("sessions", _OF_ROOM),
        ("bonds", _OF_ROOM),
        ("redemptions", f"invite_id IN (SELECT invite_id FROM invitations WHERE {_OF_ROOM})"),
        ("invitations", _OF_ROOM),
        ("rooms", _OF_ROOM),
    )
]


async def purge_deleted_rooms(db: Db) -> bool:
    """Return whether there may be more to do."""
    room_id = await _NEXT.value(db)
    if room_id is None:
        return False
    for step in _STEPS:
        if await step.run(db, room_id=room_id) == _BATCH:
            break
    return True
