"""Which sessions hear of what needs a moderator."""

from relay.server.access.presence.access import LIVE
from relay.server.access.rooms.access import MODERATORS
from relay.server.platform.db.sql import Db, Sql

_THEIR_SESSIONS = Sql(f"""
    SELECT session_id, person, title FROM rooms room JOIN sessions session USING (room_id)
    WHERE room_id = :room_id AND {LIVE} AND machine_id IN ({MODERATORS})
""")


async def moderators_to_tell(db: Db, room_id: str, but: str | None = None) -> list[str]:
    """The people on moderators' machines. Only if there are none is it worth waking their agents."""
    sessions = [row for row in await _THEIR_SESSIONS.rows(db, room_id=room_id) if row["session_id"] != but]
    return sorted(row["session_id"] for row in [row for row in sessions if row["person"]] or sessions)


async def people_who_moderate(db: Db, room_id: str) -> dict[str, str]:
    """Each session's title."""
    return {
        row["session_id"]: row["title"]
        for row in await _THEIR_SESSIONS.rows(db, room_id=room_id)
        if row["person"]
    }
