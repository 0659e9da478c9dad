"""Who is in a room now, with machines' names and idle sessions, and who hears of what needs a moderator."""

from relay.server.access.presence import display_name
from relay.server.access.presence.access import LIVE
from relay.server.access.presence.attention import ATTENTION, AWAY_SINCE
from relay.server.access.presence.schemas import Participant, Roster
from relay.server.access.rooms.access import MODERATORS, require_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.platform.db.sql import Db, Row, Sql, without_nulls

# It changes when the roster of `room` does, but not when a lease is merely renewed.
FINGERPRINT = f"""(
    SELECT sum(hashtextextended((session_id, title, state, wake_allowed, person)::text, 0))
    FROM sessions session WHERE room_id = room.room_id AND {LIVE}
)"""

_SELECT = f"""
    SELECT session_id, title, state, wake_allowed, standing_ms IS NOT NULL AS standing, expires_at,
        person, machine_id, (SELECT name FROM machines WHERE machine_id = session.machine_id) AS machine_name,
        {ATTENTION} AS attention, {AWAY_SINCE} AS away_since, about
    FROM sessions session WHERE room_id = :room_id
"""
_PARTICIPANTS = Sql(f"{_SELECT} AND {LIVE} ORDER BY session_id")
_ONE = Sql(f"{_SELECT} AND session_id = :session_id")


def _shown(rows: list[Row]) -> list[Participant]:
    return display_name.added_to([without_nulls(row) for row in rows])


async def participants(db: Db, credential: bytes, room_id: str) -> Roster:
    await require_member(db, credential, room_id)
    return {"sessions": _shown(await _PARTICIPANTS.rows(db, room_id=room_id))}


async def participant(room: LockedRoom, session_id: str) -> Participant:
    return _shown([await _ONE.one(room.db, room_id=room.room_id, session_id=session_id)])[0]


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
