"""Taking back a reading that the relay made on behalf of a client, which then did not get the entries."""

from collections.abc import Sequence

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes
from relay.server.participants.read_marker import MARKER, is_unread
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Sql

_IDS = "unnest(CAST(:entry_ids AS bigint[]))"
_AMONG = Sql(f"""
    SELECT ARRAY(SELECT DISTINCT shown FROM {_IDS} shown WHERE {is_unread("shown")})
    FROM bonds session {MARKER}
    WHERE session.room_id = :room_id AND session.session_id = :session_id AND NOT session.released
""")
_UNDELIVER = Sql(f"""
    WITH undelivered AS (
        UPDATE deliveries SET state = 'pending' WHERE ctid = ANY (ARRAY(
            SELECT place FROM {_IDS} shown, LATERAL (
                SELECT ctid AS place, state FROM deliveries
                WHERE room_id = :room_id AND entry_id = shown AND session_id = :session_id LIMIT 1
            ) delivery
            WHERE state = 'delivered'
        ))
        RETURNING *
    )
    {changes.of_replies("undelivered")}
""")
_OWN = "machine_id = :machine_id AND room_id = :room_id AND session_id = :session_id"
_POSITION = Sql(f"SELECT position FROM markers WHERE {_OWN}")
# Whatever else the position had passed stays read, so no gap may be left below it.
_CLOSE_GAPS = Sql(f"""
    WITH closed AS (DELETE FROM marker_gaps WHERE {_OWN} AND last_id <= :position)
    UPDATE marker_gaps SET first_id = :position + 1
    WHERE {_OWN} AND last_id > :position AND first_id <= :position
""")
_STEP_BACK = Sql(f"""
    WITH opened AS (
        INSERT INTO marker_gaps (machine_id, room_id, session_id, first_id, last_id)
        SELECT :machine_id, :room_id, :session_id, shown, shown FROM {_IDS} shown ON CONFLICT DO NOTHING
    )
    UPDATE markers SET furthest = greatest(furthest, position), position = least(position, :after),
        pings_after = least(pings_after, :after),
        pings_left = ARRAY(
            SELECT unnest(pings_left)
            UNION SELECT shown FROM {_IDS} shown WHERE shown <= pings_through ORDER BY 1
        ),
        read_ids = ARRAY(SELECT unnest(read_ids) EXCEPT SELECT {_IDS})
    WHERE {_OWN}
""")


async def unread_among(room: LockedRoom, session_id: str, entry_ids: Sequence[int]) -> list[int]:
    return await _AMONG.value(room.db, room_id=room.room_id, session_id=session_id, entry_ids=entry_ids) or []


async def mark_unread(room: LockedRoom, machine_id: str, session_id: str, entry_ids: Sequence[int]) -> None:
    """A question that has been answered meanwhile stays read."""
    own = {"machine_id": machine_id, "room_id": room.room_id, "session_id": session_id}
    if (position := await _POSITION.value(room.db, **own)) is None:
        return
    await _CLOSE_GAPS.run(room.db, **own, position=position)
    await _STEP_BACK.run(room.db, **own, entry_ids=entry_ids, after=min(entry_ids) - 1)
    await _UNDELIVER.run(room.db, **own, entry_ids=entry_ids)
    await changes.record(room, "read")
    hints.note(room.room_id, hints.LOG, hints.inbox_of(session_id))
