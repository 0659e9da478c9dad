"""Erasing a deleted room's rows, a batch at a time."""

from relay.server.messages.attachments.claims import RELEASED
from relay.server.platform.db import disk
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind

_BATCH = 2000
_SMALLER_ON_A_FULL_DISK = 20

FIND_DELETED = queue.finder(
    Kind.PURGE_ROOM, "SELECT room_id AS subject, tenant_id FROM rooms WHERE deleted_at IS NOT NULL"
)
_IS_DELETED = Sql("SELECT deleted_at IS NOT NULL FROM rooms WHERE room_id = :room_id")
_OF_ROOM = "room_id = :room_id"


def _step(table: str, rows: str, most: int = _BATCH) -> tuple[Sql, int]:
    chosen = f"SELECT ctid FROM {table} WHERE {rows} LIMIT :most"
    return Sql(f"DELETE FROM {table} WHERE ctid = ANY (ARRAY({chosen}))"), most


_RELEASE_FILES = Sql(f"""
    UPDATE attachments SET {RELEASED}
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM attachments WHERE {_OF_ROOM} LIMIT :most))
""")
# Children before their parents.
_STEPS = [
    _step(*each)
    for each in (
        ("deliveries", f"{_OF_ROOM} ORDER BY entry_id"),
        # Each takes its seats with it, which may be thousands.
        ("rounds", _OF_ROOM, 20),
        ("councils", f"{_OF_ROOM} ORDER BY council_id", 20),
        ("tasks", f"{_OF_ROOM} ORDER BY task_id"),
        ("copies", f"{_OF_ROOM} ORDER BY thread_id"),
        ("entry_events", f"{_OF_ROOM} ORDER BY thread_id"),
        ("threads", f"{_OF_ROOM} ORDER BY thread_id"),
        ("entries", f"{_OF_ROOM} ORDER BY entry_id"),
        ("changes", _OF_ROOM),
        # Each takes its files with it.
        ("change_sets", _OF_ROOM, 20),
        ("sessions", _OF_ROOM),
        ("bonds", _OF_ROOM),
        ("redemptions", f"invite_id IN (SELECT invite_id FROM invitations WHERE {_OF_ROOM})"),
        ("invitations", _OF_ROOM),
        ("rooms", _OF_ROOM),
    )
]


async def purge_room(db: Db, job: Job) -> bool:
    # Once it is purged, its id may be given to a new room.
    if await _IS_DELETED.value(db, room_id=job.subject):
        share = _SMALLER_ON_A_FULL_DISK if await disk.pace_deletion(db) else 1
        for step, most in [(_RELEASE_FILES, _BATCH), *_STEPS]:
            if await step.run(db, room_id=job.subject, most=most // share) == most // share:
                return True
    return False
