"""What a participant has read: a position, the ids read above it, and the pings that were delivered.

An entry is unread until a client says that it has shown it, unless it is the participant's own.
"""

from relay.councils.reading import entries_in_brief
from relay.db.sql import Db, Row, Sql
from relay.entries import changes
from relay.entries.tables import OPEN
from relay.machines.operations import noting_seen
from relay.participants.schemas import IDS_PER_READING, Reading
from relay.presence.access import check_own_session
from relay.rooms.access import ACCESS, CALLER, MEMBERSHIP, lock_as_member
from relay.rooms.locking import LockedRoom

# How much of a room's past is unread to a newcomer.
BACKLOG = 20
# Past this many, the oldest of what was read out of order is unread again. Pings never are.
MOST_READ_IDS = 5000

# These fragments speak of `session`, which has the columns of a claim, and of its `marker`.
MARKER = """
    LEFT JOIN markers marker ON marker.machine_id = session.machine_id AND marker.room_id = session.room_id
        AND marker.session_id = session.session_id
"""
POSITION = "coalesce(marker.position, 0)"
# A claim and not a session, so that a name that has lapsed, or was taken meanwhile, still reads.
READER = f"""
    {MEMBERSHIP}
    LEFT JOIN bonds session ON session.machine_id = machine.machine_id AND session.room_id = room.room_id
        AND session.session_id = :session_id AND NOT session.released
    {MARKER}
"""
READER_ACCESS = f"{ACCESS}, session.session_id IS NOT NULL AS has_session, session.dismissed_as"
SEEN_STATES = "('delivered', 'replied')"


def unread_entries(place: str = "room_id = session.room_id") -> str:
    # With `<>` the planner would know the author not to be null, and could walk `entries_by_key`.
    return f"""
        SELECT entry_id FROM entries entry
        WHERE {place} AND entry_id > {POSITION} AND author_session_id IS DISTINCT FROM session.session_id
            AND entry_id NOT IN (SELECT unnest(marker.read_ids))
            AND CASE WHEN session.session_id = ANY (ping) THEN (
                SELECT state NOT IN {SEEN_STATES} FROM deliveries
                WHERE room_id = entry.room_id AND entry_id = entry.entry_id
                    AND session_id = session.session_id
            ) END IS NOT false
    """


OPEN_DELIVERIES = f"""
    SELECT entry_id FROM deliveries
    WHERE session_id = session.session_id AND room_id = session.room_id AND {OPEN}
"""
# `|| ''` keeps the planner on the index of open deliveries.
UNREAD_PINGS = f"""
    {OPEN_DELIVERIES} AND state || '' = 'pending' AND entry_id > greatest({POSITION}, marker.pings_after)
"""

_CLAIM = "session.room_id = :room_id AND session.session_id = :session_id"
_WAS_CLAIMED = Sql(f"SELECT EXISTS (SELECT FROM bonds session WHERE {_CLAIM})")
_START = Sql(f"""
    INSERT INTO markers (machine_id, room_id, session_id, position)
    SELECT machine_id, room_id, session_id, coalesce((
        SELECT entry_id FROM entries WHERE room_id = :room_id ORDER BY entry_id DESC OFFSET {BACKLOG} LIMIT 1
    ), 0)
    FROM bonds session WHERE {_CLAIM}
""")
_CURRENT = Sql(f"""
    SELECT {READER_ACCESS}, machine.machine_id, room.last_entry_id, {POSITION} AS position, marker.read_ids
    FROM {READER} WHERE {CALLER}
""")
_OF_OUTCOME = Sql("""
    SELECT array_append(ARRAY(
        SELECT placeholder_entry_id FROM seats
        WHERE round_id = :round_id AND revision = :revision AND placeholder_entry_id IS NOT NULL
    ), closing_entry_id)
    FROM revisions
    WHERE room_id = :room_id AND round_id = :round_id AND revision = :revision AND closed_at IS NOT NULL
""")
_DELIVER = Sql(f"""
    WITH found AS MATERIALIZED (
        SELECT delivery.* FROM unnest(CAST(:entry_ids AS bigint[])) shown, LATERAL (
            SELECT ctid AS place, entry_id, state, reply_required FROM deliveries
            WHERE room_id = :room_id AND entry_id = shown AND session_id = :session_id LIMIT 1
        ) delivery
        UNION
        (
            SELECT ctid, entry_id, state, reply_required FROM deliveries
            WHERE session_id = :session_id AND room_id = :room_id AND reply_required AND {OPEN}
                AND entry_id <= :through AND state || '' = 'pending'
            ORDER BY entry_id LIMIT {IDS_PER_READING}
        )
    ), delivered AS (
        UPDATE deliveries SET state = 'delivered'
        WHERE ctid = ANY (ARRAY(SELECT place FROM found WHERE state = 'pending'))
        RETURNING *
    ), recorded AS ({changes.of_replies("delivered")})
    SELECT entry_id, state = 'pending' AS news,
        state = 'replied' OR ({OPEN} AND NOT reply_required) AS seen_for_good
    FROM found
""")
_SAVE = Sql(f"""
    WITH seen AS ({noting_seen(":machine_id")})
    INSERT INTO markers (machine_id, room_id, session_id, position, read_ids)
    VALUES (:machine_id, :room_id, :session_id, :position, :read_ids)
    ON CONFLICT (machine_id, room_id, session_id)
    DO UPDATE SET position = excluded.position, read_ids = excluded.read_ids
""")
_ADVANCE = Sql(f"""
    INSERT INTO markers AS kept (machine_id, room_id, session_id, position, pings_after)
    SELECT session.machine_id, session.room_id, session.session_id,
        coalesce(({unread_entries()} ORDER BY entry_id LIMIT 1) - 1, room.last_entry_id),
        coalesce(({UNREAD_PINGS} ORDER BY entry_id LIMIT 1) - 1, room.last_entry_id)
    FROM bonds session JOIN rooms room USING (room_id) {MARKER}
    WHERE {_CLAIM} AND NOT session.released
    ON CONFLICT (machine_id, room_id, session_id) DO UPDATE
    SET position = excluded.position, pings_after = excluded.pings_after,
        read_ids = ARRAY(SELECT id FROM unnest(kept.read_ids) id WHERE id > excluded.position)
    WHERE (kept.position, kept.pings_after) <> (excluded.position, excluded.pings_after)
""")


async def is_newcomer(room: LockedRoom, session_id: str) -> bool:
    return not await _WAS_CLAIMED.value(room.db, room_id=room.room_id, session_id=session_id)


async def start(room: LockedRoom, session_id: str) -> None:
    await _START.run(room.db, room_id=room.room_id, session_id=session_id)


async def advance(room: LockedRoom, session_id: str) -> None:
    """Move the position up to the first unread entry, so that no later poll walks past these again."""
    await _ADVANCE.run(room.db, room_id=room.room_id, session_id=session_id)


async def acknowledge(db: Db, credential: bytes, room_id: str, session_id: str, reading: Reading) -> None:
    """It only ever moves forward, so clients may race and repeat."""
    room = await lock_as_member(db, credential, room_id)
    ids = {"room_id": room_id, "session_id": session_id}
    current = check_own_session(await _CURRENT.row(db, credential=credential, **ids))
    shown = set(reading.entry_ids)
    if reading.round:
        shown.update(await _OF_OUTCOME.value(db, room_id=room_id, **vars(reading.round)) or ())
    if reading.council_id:
        shown.update(await entries_in_brief(db, room_id, reading.council_id))
    # What has not been written yet cannot have been read.
    last = current["last_entry_id"]
    position = max(current["position"], min(reading.through, last))
    shown = {each for each in shown if each <= last}
    pings = await _DELIVER.rows(db, **ids, entry_ids=list(shown), through=position)
    read_ids = _above(
        position, current, shown - {each["entry_id"] for each in pings if each["seen_for_good"]}
    )
    if (position, read_ids) == (current["position"], current["read_ids"] or []) and not any(
        each["news"] for each in pings
    ):
        return
    await _SAVE.run(db, **ids, machine_id=current["machine_id"], position=position, read_ids=read_ids)
    await advance(room, session_id)
    await changes.record(room, "read")


def _above(position: int, current: Row, shown: set[int]) -> list[int]:
    return sorted(each for each in shown.union(current["read_ids"] or ()) if each > position)[-MOST_READ_IDS:]
