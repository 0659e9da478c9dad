"""Reading who is in a room, to resolve names against."""

from relay.server.access.presence.access import LIVE
from relay.server.access.rooms.lock import LockedRoom
from relay.server.participants.resolve_names import Candidate, Directory
from relay.server.platform.db.sql import Sql

_CANDIDATES = Sql(f"""
    SELECT session_id, title, (SELECT name FROM machines WHERE machine_id = session.machine_id), machine_id,
        person, {LIVE}, state = 'idle'
    FROM sessions session WHERE room_id = :room_id
""")
_MACHINES = Sql(
    "SELECT machine_id, name FROM members JOIN machines USING (machine_id) WHERE room_id = :room_id"
)


async def directory(room: LockedRoom, own_session_id: str | None = None) -> Directory:
    rows = await _CANDIDATES.rows(room.db, room_id=room.room_id)
    return Directory((Candidate(*row) for row in rows), own_session_id)


async def machine_names(room: LockedRoom) -> dict[str, str]:
    return {row["machine_id"]: row["name"] for row in await _MACHINES.rows(room.db, room_id=room.room_id)}
