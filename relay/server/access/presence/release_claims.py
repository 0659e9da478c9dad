"""Freeing the session ids of a machine that is no longer a member. It may have claimed millions."""

from uuid import UUID

from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind

_AT_ONCE = 2000
_LAST_BITS = 65

_OWN = "room_id = :room_id AND machine_id = :machine_id"
_DROP = Sql(f"""
    WITH dropped AS (DELETE FROM sessions WHERE {_OWN} RETURNING session_id), released AS (
        UPDATE bonds SET released = true WHERE {_OWN} AND session_id = ANY (ARRAY(SELECT * FROM dropped))
    )
    SELECT session_id FROM dropped
""")
_RELEASE = Sql(f"""
    WITH next AS MATERIALIZED (
        SELECT ctid AS place, session_id, released FROM bonds WHERE {_OWN} AND session_id >= :start
        ORDER BY session_id LIMIT {_AT_ONCE}
    ), freed AS (
        UPDATE bonds SET released = true WHERE ctid = ANY (ARRAY(SELECT place FROM next WHERE NOT released))
    )
    SELECT session_id FROM next ORDER BY session_id OFFSET {_AT_ONCE - 1}
""")
_RELEASE_ALIKE = Sql(f"""
    UPDATE bonds SET released = true WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM bonds WHERE {_OWN} AND session_id >= :start AND NOT released LIMIT {_AT_ONCE}
    ))
""")
_IS_MEMBER = Sql(f"SELECT true FROM members WHERE {_OWN}")


async def release(room: LockedRoom, machine_id: str) -> list[str]:
    """Drop its sessions, and return them."""
    own = {"room_id": room.room_id, "machine_id": machine_id}
    dropped = [row["session_id"] for row in await _DROP.rows(room.db, **own)]
    if not await queue.has_time(room.db) or await _RELEASE.value(room.db, **own, start=str(UUID(int=0))):
        await queue.add(room.db, Kind.RELEASE_CLAIMS, room.tenant_id, [f"{room.room_id} {machine_id}"])
    return dropped


async def release_more(db: Db, job: Job) -> bool:
    """A machine that has joined again meanwhile keeps the rest."""
    own = dict(zip(("room_id", "machine_id"), job.subject.split(), strict=True))
    if not await rooms.lock(db, own["room_id"]) or await _IS_MEMBER.value(db, **own):
        return False
    # The position holds an id's first bits. Where very many share them, it walks past those that are done.
    start = str(UUID(int=job.position << _LAST_BITS))
    if (last := await _RELEASE.value(db, **own, start=start)) is None:
        return False
    if (position := UUID(last).int >> _LAST_BITS) == job.position:
        return await _RELEASE_ALIKE.run(db, **own, start=start) == _AT_ONCE
    job.position = position
    return True
