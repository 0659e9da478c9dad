"""Giving files to an entry, in that entry's transaction, and letting go of them.

On letting go, their names and their share of the quota go at once, and a job erases their bytes.
"""

from collections.abc import Sequence

from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.attachments.rules import Held
from relay.server.messages.attachments.tables import UNCLAIMED
from relay.server.platform.db import disk
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue

_CLAIM = Sql("""
    UPDATE attachments SET entry_id = :entry_id, sealed = :sealed, sweep_at = 0,
        position = array_position(CAST(:attachment_ids AS uuid[]), attachment_id)
    WHERE attachment_id = ANY (CAST(:attachment_ids AS uuid[]))
""")


def sealed_behind(placeholder: str) -> str:
    """An expression for the files of a sealed answer: null, or JSON with the fields of each `Held`."""
    return f"""(
        SELECT json_agg(json_build_array(attachment_id, name, size) ORDER BY position) FROM attachments
        WHERE room_id = :room_id AND entry_id = {placeholder}
    )"""


async def claim(room: LockedRoom, entry_id: int, files: Sequence[Held], *, sealed: bool = False) -> None:
    """Sealed files wait unseen behind a placeholder, until the unsealed answer claims them in turn."""
    if files:
        attachment_ids = [file.attachment_id for file in files]
        await _CLAIM.run(room.db, entry_id=entry_id, sealed=sealed, attachment_ids=attachment_ids)


_FILES = 100
_CHUNKS = 32

RELEASED = "room_id = NULL, entry_id = NULL, name = '', sha256 = NULL, sweep_at = 0"
_IS_DUE = f"{UNCLAIMED} AND sweep_at <= relay_now()"
_NAMED = "attachment_id = ANY (CAST(:attachment_ids AS uuid[]))"


def _release(which: str) -> Sql:
    # A deleted room's count is 0 already.
    return Sql(f"""
        WITH released AS (
            UPDATE attachments SET {RELEASED} WHERE room_id = :room_id AND {which} RETURNING size
        )
        UPDATE rooms SET stored_bytes = stored_bytes - (SELECT sum(size) FROM released)
        WHERE room_id = :room_id AND deleted_at IS NULL AND EXISTS (SELECT FROM released)
    """)


_RELEASE = _release(f"{UNCLAIMED} AND {_NAMED}")
_RELEASE_DUE = _release(f"{_IS_DUE} AND {_NAMED}")
_RELEASE_OF_ENTRY = _release("entry_id = :entry_id")

_ALL_DUE = f"SELECT attachment_id, room_id FROM attachments WHERE {_IS_DUE} ORDER BY sweep_at"
# The OFFSET keeps the order, and with it the index, which EXISTS would drop.
FIND_DUE = queue.finder_of_any(queue.Kind.SWEEP_ATTACHMENTS, f"SELECT FROM ({_ALL_DUE} OFFSET 0) due")
_DUE = Sql(f"{_ALL_DUE} LIMIT {_FILES}")
_ERASE_CHUNKS = Sql(f"""
    DELETE FROM attachment_chunks
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM attachment_chunks WHERE {_NAMED} LIMIT {_CHUNKS}))
""")
_ERASE = Sql(f"DELETE FROM attachments WHERE {_NAMED}")


async def release(room: LockedRoom, upload_ids: Sequence[str]) -> None:
    await _RELEASE.run(room.db, room_id=room.room_id, attachment_ids=upload_ids)


async def release_of_entry(room: LockedRoom, entry_id: int) -> None:
    await _RELEASE_OF_ENTRY.run(room.db, room_id=room.room_id, entry_id=entry_id)


async def sweep(db: Db, job: queue.Job) -> bool:
    """A piece releases one room's files or erases some bytes, so no room is locked while bytes are erased."""
    await disk.pace_deletion(db)
    due = await _DUE.rows(db)
    attachment_ids = [row["attachment_id"] for row in due]
    if room_id := next((row["room_id"] for row in due if row["room_id"]), None):
        await rooms.lock(db, room_id)
        await _RELEASE_DUE.run(db, room_id=room_id, attachment_ids=attachment_ids)
    elif await _ERASE_CHUNKS.run(db, attachment_ids=attachment_ids) < _CHUNKS:
        await _ERASE.run(db, attachment_ids=attachment_ids)
    return bool(due)
