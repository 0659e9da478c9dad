"""What a participant has read: how far it got, the gaps that it left, and the pings that were delivered.

An entry is unread until a client says that it has shown it, unless it is the participant's own.
What was read takes no room and is never walked again, so a marker costs only as much as it has gaps.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from relay.server.access.machines.operations import noting_seen
from relay.server.access.presence.access import check_own_session
from relay.server.access.rooms.access import ACCESS, CALLER, MEMBERSHIP, lock_as_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes
from relay.server.messages.entries.tables import OPEN
from relay.server.participants.schemas import IDS_PER_READING, Reading
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Kind
from relay.server.platform.shapes import MAX_INTEGER
from relay.server.work.councils.view import entries_in_brief

# How much of a room's past is unread to a newcomer.
BACKLOG = 20
MOST_COUNTED = 200
# So many entries in a row that need no reading are worth a gap. See tidy_marker.py.
LONG_RUN = 5
_LONG_WALK = (MOST_COUNTED + 10) * LONG_RUN
# A prime, so that names that take turns are each checked.
_ENTRIES_PER_CHECK = 127
# More than a page.
_PINGS_LISTED = 64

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


_FURTHEST = "greatest(marker.position, marker.furthest, 0)"
_IN_ROOM = "room_id = session.room_id"
_GAPS = """
    SELECT first_id, last_id FROM marker_gaps
    WHERE machine_id = session.machine_id AND room_id = session.room_id AND session_id = session.session_id
"""


# Of an `entry` that the marker does not cover. With `<>` the planner would know the author not to be null,
# and could walk `entries_by_key`.
_NEEDS_READING = f"""
    author_session_id IS DISTINCT FROM session.session_id AND entry_id NOT IN (SELECT unnest(marker.read_ids))
    AND CASE WHEN session.session_id = ANY (ping) THEN (
        SELECT state NOT IN {SEEN_STATES} FROM deliveries
        WHERE room_id = entry.room_id AND entry_id = entry.entry_id AND session_id = session.session_id
    ) ELSE in_step IS NULL END IS NOT false
"""


def _within(first: str, last: str, place: str = _IN_ROOM) -> str:
    """The entries of a gap, or of what lies past them all."""
    return (
        f"FROM entries entry WHERE {place} AND entry_id BETWEEN greatest({first}, {POSITION} + 1) AND {last}"
    )


def _walk(selection: str, rows: int | str, after: str, newest: bool) -> str:
    """The gaps are walked in order, so nothing is sorted."""
    order = "DESC" if newest else "ASC"
    gaps = f"({_GAPS} AND last_id > greatest({POSITION}, {after}) ORDER BY last_id {order})"
    rest = f"SELECT {_FURTHEST} + 1 AS first_id, {MAX_INTEGER} AS last_id"
    return f"""
        SELECT found.* FROM ({" UNION ALL ".join((rest, gaps) if newest else (gaps, rest))} OFFSET 0) gap,
            LATERAL ({selection} ORDER BY entry_id {order} LIMIT {rows}) found
        LIMIT {rows}
    """


def unread_entries(
    rows: int | str, *, place: str = _IN_ROOM, after: str = "0", until: str = "last_id", newest: bool = False
) -> str:
    """The oldest that are unread, or the newest."""
    within = _within(f"first_id, {after} + 1", f"least(last_id, {until})", place)
    return _walk(f"SELECT entry_id {within} AND {_NEEDS_READING}", rows, after, newest)


def unmarked_entries(rows: int, *, after: str = "0", newest: bool = False) -> str:
    """Those that `unread_entries` walks, each with `is_unread`."""
    within = _within(f"first_id, {after} + 1", "last_id")
    return _walk(f"SELECT entry_id, {_NEEDS_READING} AS is_unread {within}", rows, after, newest)


def is_marked(entry_id: str) -> str:
    """Whether the marker covers an entry. One's own, and a ping that was delivered, are read without it."""
    return f"""(
        {entry_id} <= {POSITION} OR {entry_id} = ANY (marker.read_ids) OR {entry_id} <= {_FURTHEST} AND (
            SELECT first_id <= {entry_id}
            FROM ({_GAPS} AND last_id >= {entry_id} ORDER BY last_id LIMIT 1) gap
        ) IS NOT true
    ) IS true"""


def is_unread(entry_id: str) -> str:
    found = f"SELECT {_within(entry_id, entry_id)} AND {_NEEDS_READING} LIMIT 1 OFFSET 0"
    return f"EXISTS ({found}) AND NOT {is_marked(entry_id)}"


OPEN_DELIVERIES = f"""
    SELECT entry_id FROM deliveries
    WHERE session_id = session.session_id AND room_id = session.room_id AND {OPEN}
"""
ARRIVAL = "(SELECT inbox_after FROM sessions WHERE room_id = :room_id AND session_id = :session_id)"


def unread_pings(rows: int | str, after: str, until: str) -> str:
    """The oldest: those that the marker lists, and then those that came since it did."""
    low = f"{POSITION}, marker.pings_after, {after}"
    # `|| ''` keeps the planner on the index of open deliveries.
    return f"""
        SELECT entry_id FROM unnest(marker.pings_left) listed (entry_id)
        WHERE entry_id > greatest({low}) AND entry_id <= {until} AND (
            SELECT state = 'pending' FROM deliveries
            WHERE room_id = session.room_id AND entry_id = listed.entry_id AND session_id = session.session_id
        )
        UNION ALL (
            {OPEN_DELIVERIES} AND state || '' = 'pending' AND entry_id > greatest({low}, marker.pings_through)
                AND entry_id <= {until}
            ORDER BY entry_id LIMIT {rows}
        )
        LIMIT {rows}
    """


def _is_sparse(*, newest: bool) -> str:
    walk = f"SELECT true FROM ({unmarked_entries(_LONG_WALK, newest=newest)}) walked"
    return f"""CASE WHEN ({walk} WHERE is_unread OFFSET {MOST_COUNTED} LIMIT 1) IS NULL
        THEN ({walk} OFFSET {_LONG_WALK - 1}) END"""


def untidy(source: str, condition: str) -> Sql:
    """For `ask_to_tidy`: the markers in which a count would walk far, from either end."""
    return Sql(
        f"""
        SELECT room.tenant_id, room.room_id || ' ' || session.session_id FROM {source}
        WHERE CASE WHEN {condition} THEN {_is_sparse(newest=False)} OR {_is_sparse(newest=True)} END
            AND {condition}
        """,
        depth=2,
    )


_CLAIM = "session.room_id = :room_id AND session.session_id = :session_id"
_WAS_CLAIMED = Sql(f"SELECT EXISTS (SELECT FROM bonds session WHERE {_CLAIM})")
_START = Sql(f"""
    INSERT INTO markers (machine_id, room_id, session_id, position)
    SELECT machine_id, room_id, session_id, coalesce((
        SELECT entry_id FROM entries WHERE room_id = :room_id ORDER BY entry_id DESC OFFSET {BACKLOG} LIMIT 1
    ), 0)
    FROM bonds session WHERE {_CLAIM}
""")
# What `mark` needs.
CURRENT = f"session.machine_id, {POSITION} AS position, {_FURTHEST} AS furthest"
_CURRENT = Sql(f"SELECT {READER_ACCESS}, room.last_entry_id, {CURRENT} FROM {READER} WHERE {CALLER}")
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
            SELECT ctid AS place, state FROM deliveries
            WHERE room_id = :room_id AND entry_id = shown AND session_id = :session_id LIMIT 1
        ) delivery
        UNION
        (
            SELECT ctid, state FROM deliveries
            WHERE session_id = :session_id AND room_id = :room_id AND reply_required AND {OPEN}
                AND entry_id <= :through AND state || '' = 'pending'
            ORDER BY entry_id LIMIT {IDS_PER_READING}
        )
    ), delivered AS (
        UPDATE deliveries SET state = 'delivered'
        WHERE ctid = ANY (ARRAY(SELECT place FROM found WHERE state = 'pending'))
        RETURNING *
    ), recorded AS ({changes.of_replies("delivered")})
    SELECT EXISTS (SELECT FROM delivered)
""")
_OWN = "machine_id = :machine_id AND room_id = :room_id AND session_id = :session_id"
_TAKE_GAPS = Sql(f"""
    DELETE FROM marker_gaps WHERE ctid = ANY (ARRAY(
        SELECT gap.place FROM unnest(CAST(:entry_ids AS bigint[])) shown, LATERAL (
            SELECT ctid AS place, first_id FROM marker_gaps WHERE {_OWN} AND last_id >= shown
            ORDER BY last_id LIMIT 1
        ) gap
        WHERE first_id <= shown
        UNION ALL
        SELECT ctid FROM marker_gaps WHERE {_OWN} AND last_id <= :position
    ))
    RETURNING first_id, last_id
""")
_KEEP_GAPS = Sql(f"""
    INSERT INTO marker_gaps (machine_id, room_id, session_id, first_id, last_id)
    SELECT session.machine_id, session.room_id, session.session_id, unread.entry_id, last_id
    FROM bonds session {MARKER},
        unnest(CAST(:first_ids AS bigint[]), CAST(:last_ids AS bigint[])) gap (first_id, last_id),
        LATERAL (
            SELECT entry_id FROM (
                SELECT entry_id, {_NEEDS_READING}
                    OR row_number() OVER (ORDER BY entry_id) = {_LONG_WALK} AS stops
                {_within("first_id", "last_id")} ORDER BY entry_id LIMIT {_LONG_WALK}
            ) walked WHERE stops LIMIT 1
        ) unread
    WHERE {_CLAIM}
""")
# Reading is a sign of life, as posting is.
_SEEN = Sql(f"""
    WITH seen AS ({noting_seen(":machine_id")})
    UPDATE sessions SET active_at = relay_now()
    WHERE room_id = :room_id AND session_id = :session_id AND standing_ms IS NOT NULL AND NOT by_copy
""")
_SAVE = Sql("""
    INSERT INTO markers (machine_id, room_id, session_id, position, furthest)
    VALUES (:machine_id, :room_id, :session_id, :position, :furthest)
    ON CONFLICT (machine_id, room_id, session_id)
    DO UPDATE SET position = excluded.position, furthest = excluded.furthest
""")
_OF_CLAIM = f"bonds session JOIN rooms room USING (room_id) {MARKER}"
_ADVANCE = Sql(f"""
    WITH moved AS (
        INSERT INTO markers AS kept (
            machine_id, room_id, session_id, position, pings_after, pings_through, pings_left
        )
        SELECT session.machine_id, session.room_id, session.session_id,
            coalesce(({unread_entries(1)}) - 1, room.last_entry_id),
            coalesce(pings[1] - 1, room.last_entry_id),
            coalesce(pings[{_PINGS_LISTED}], room.last_entry_id), pings
        FROM {_OF_CLAIM}, LATERAL (
            SELECT ARRAY({unread_pings(_PINGS_LISTED, ARRIVAL, "room.last_entry_id")}) AS pings OFFSET 0
        ) oldest
        WHERE {_CLAIM} AND NOT session.released
        ON CONFLICT (machine_id, room_id, session_id) DO UPDATE
        SET position = excluded.position, pings_after = excluded.pings_after,
            pings_through = excluded.pings_through, pings_left = excluded.pings_left,
            read_ids = ARRAY(SELECT id FROM unnest(kept.read_ids) id WHERE id > excluded.position)
        WHERE (kept.position, kept.pings_through, kept.pings_left)
            <> (excluded.position, excluded.pings_through, excluded.pings_left)
    )
    SELECT appended % {_ENTRIES_PER_CHECK} = 0 FROM rooms WHERE room_id = :room_id
""")
_UNTIDY = untidy(_OF_CLAIM, _CLAIM)


async def ask_to_tidy(db: Db, statement: Sql, **values: object) -> None:
    """Before a long walk, so that one which takes too long is not the next one's lot too."""
    for tenant_id, subject in await statement.rows(db, **values):
        await queue.suggest(db, Kind.TIDY_MARKER, tenant_id, subject)


async def is_newcomer(room: LockedRoom, session_id: str) -> bool:
    return not await _WAS_CLAIMED.value(room.db, room_id=room.room_id, session_id=session_id)


async def start(room: LockedRoom, session_id: str) -> None:
    await _START.run(room.db, room_id=room.room_id, session_id=session_id)


async def advance(room: LockedRoom, session_id: str) -> None:
    """Move the position up to the first unread entry, so that no later poll walks past these again."""
    if await _ADVANCE.value(room.db, room_id=room.room_id, session_id=session_id):
        await ask_to_tidy(room.db, _UNTIDY, room_id=room.room_id, session_id=session_id)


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
    entry_ids = sorted(each for each in shown if each <= last)
    has_delivered = await _DELIVER.value(db, **ids, entry_ids=entry_ids, through=position)
    if await mark(room, session_id, current, entry_ids, position) or has_delivered:
        await _SEEN.run(db, **ids, machine_id=current["machine_id"])
        await advance(room, session_id)
        await changes.record(room, "read")


async def mark(
    room: LockedRoom, session_id: str, current: Row, entry_ids: Sequence[int], position: int
) -> bool:
    """Cover these entries, which are in order, and all up to `position`. Say if the marker changed."""
    own = {"machine_id": current["machine_id"], "room_id": room.room_id, "session_id": session_id}
    gaps = [*map(tuple, await _TAKE_GAPS.rows(room.db, **own, entry_ids=entry_ids, position=position))]
    furthest = max(current["furthest"], position, *entry_ids)
    if furthest > current["furthest"]:
        gaps.append((current["furthest"] + 1, furthest))
    if not (gaps or position > current["position"]):
        return False
    await _SAVE.run(room.db, **own, position=position, furthest=furthest)
    if left := [gap for gap in _without(gaps, entry_ids) if gap[1] > position]:
        first_ids, last_ids = zip(*left, strict=True)
        await _KEEP_GAPS.run(room.db, **own, first_ids=first_ids, last_ids=last_ids)
    return True


def _without(gaps: Iterable[tuple[int, ...]], shown: Sequence[int]) -> Iterator[tuple[int, int]]:
    """What is left of each gap around the ids that were shown, which are in order."""
    for first, last in gaps:
        cuts = [first - 1, *shown[bisect_left(shown, first) : bisect_right(shown, last)], last + 1]
        yield from ((below + 1, above - 1) for below, above in pairwise(cuts) if above - below > 1)
