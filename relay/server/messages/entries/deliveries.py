"""What becomes of a delivery, other than being answered."""

from collections.abc import Collection, Sequence

from relay.server.access.presence.operations import require_own
from relay.server.access.rooms.access import require_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes
from relay.server.messages.entries.schemas import Receipt
from relay.server.messages.entries.tables import OPEN
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Kind
from relay.server.platform.shapes import MAX_INTEGER
from relay.shared.errors import Code, Refusal

_AT_ONCE = 1000

# A LATERAL subquery with ORDER BY or LIMIT is a probe of one index for each outer row. A plain join would
# let the planner walk a whole index while that is small, and keep the plan when it no longer is.
_RECEIPTS = Sql(f"""
    WITH receipt AS MATERIALIZED (
        SELECT found.place, given.new_state, found.{OPEN} AND found.state <> given.new_state AS changes
        FROM unnest(CAST(:entry_ids AS bigint[]), CAST(:session_ids AS uuid[]), CAST(:states AS text[]))
            given (entry_id, session_id, new_state),
        LATERAL (
            SELECT ctid AS place, state FROM deliveries
            WHERE room_id = :room_id AND entry_id = given.entry_id AND session_id = given.session_id LIMIT 1
        ) found
    ), changed AS (
        UPDATE deliveries SET state = (SELECT new_state FROM receipt WHERE place = deliveries.ctid)
        WHERE ctid = ANY (ARRAY(SELECT place FROM receipt WHERE changes))
        RETURNING *
    ), recorded AS ({changes.of_replies("changed")})
    SELECT count(*) FROM receipt
""")

# Only a required reply shows its state. The others leave the inbox by `sessions.inbox_after`, so dropping
# a session costs the same however many it was ever sent.
_ABANDON = Sql(f"""
    WITH allowed AS MATERIALIZED (
        SELECT CASE WHEN :in_job OR {queue.HAS_TIME} THEN {_AT_ONCE} ELSE 0 END AS rows
    ), abandoned AS (
        UPDATE deliveries SET state = 'unavailable' WHERE ctid = ANY (ARRAY(
            SELECT owed.ctid FROM unnest(CAST(:session_ids AS uuid[])) gone, LATERAL (
                SELECT ctid FROM deliveries
                WHERE session_id = gone AND room_id = :room_id AND reply_required AND {OPEN}
                    AND entry_id <= :until
                ORDER BY entry_id LIMIT {_AT_ONCE}
            ) owed
            LIMIT (SELECT rows FROM allowed)
        ))
        RETURNING *
    ), recorded AS ({changes.of_replies("abandoned")})
    SELECT (SELECT count(*) FROM abandoned) = (SELECT rows FROM allowed) AS more, last_entry_id
    FROM rooms WHERE room_id = :room_id
""")

_INTERRUPT = Sql(f"""
    WITH interrupted AS (
        UPDATE deliveries SET state = 'interrupted' WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM (
                SELECT ctid, * FROM deliveries WHERE room_id = :room_id AND entry_id = :entry_id OFFSET 0
            ) delivery WHERE session_id = ANY (:session_ids) AND {OPEN}
        ))
        RETURNING *
    )
    {changes.of_replies("interrupted")}
""")

_DECLINE = Sql(f"""
    WITH declined AS (
        UPDATE deliveries SET state = 'unavailable', decline_entry_id = :decline_entry_id
        WHERE room_id = :room_id AND entry_id = :entry_id AND session_id = :session_id
        RETURNING *
    )
    {changes.of_replies("declined")}
""")

# True if the session of `claim` wrote an entry that remains, or was pinged by one. Otherwise null.
CLAIM_HAS_HISTORY = """coalesce(
    (
        SELECT true FROM entries
        WHERE author_session_id = claim.session_id AND room_id = claim.room_id
            AND author_machine_id = claim.machine_id
        ORDER BY key_hash LIMIT 1
    ), (
        SELECT true FROM deliveries
        WHERE session_id = claim.session_id AND room_id = claim.room_id AND thread_id IS NOT NULL
            AND coalesce(machine_id, claim.machine_id) = claim.machine_id
        ORDER BY thread_id, entry_id LIMIT 1
    )
)"""
# Looking through more sessions than this could outlast a deletion, so the answer is then yes.
_MOST_CLAIMS = 20_000
_HAS_HISTORY = Sql(f"""
    SELECT EXISTS (SELECT FROM bonds WHERE machine_id = :machine_id OFFSET {_MOST_CLAIMS}) OR EXISTS (
        SELECT FROM bonds claim
        WHERE machine_id = :machine_id
            AND (SELECT deleted_at IS NULL FROM rooms WHERE room_id = claim.room_id)
            AND {CLAIM_HAS_HISTORY}
    )
""")


async def acknowledge(room: LockedRoom, credential: bytes, receipts: Sequence[Receipt]) -> None:
    machine_id = await require_member(room.db, credential, room.room_id)
    if not receipts:
        return
    await require_own(room.db, room.room_id, machine_id, {receipt.session_id for receipt in receipts})
    states: dict[tuple[int, str], str] = {}
    for receipt in receipts:
        # As if applied in order: of two for one delivery, the first that closes it holds.
        if states.get(key := (receipt.entry_id, receipt.session_id), "delivered") == "delivered":
            states[key] = receipt.state
    entry_ids, session_ids = zip(*states, strict=True)
    found = await _RECEIPTS.value(
        room.db,
        room_id=room.room_id,
        entry_ids=entry_ids,
        session_ids=session_ids,
        states=list(states.values()),
    )
    if found != len(states):
        raise Refusal(Code.NOT_FOUND, "A receipt names an entry that did not ping its session.")
    hints.note(room.room_id, hints.CHANGES)


async def abandon(room: LockedRoom, session_ids: Collection[str]) -> None:
    """These sessions have left the room, so what they owe will not come. Past a thousand, jobs go on."""
    more, last_entry_id = await _abandon(room, session_ids, MAX_INTEGER, in_job=False)
    if more:
        subjects = [f"{room.room_id} {each} {last_entry_id}" for each in session_ids]
        await queue.add(room.db, Kind.ABANDON_DELIVERIES, room.tenant_id, subjects)


async def abandon_until(room: LockedRoom, session_id: str, entry_id: int) -> bool:
    """The session may have come back since, and then owes what it was asked later. Say if there is more."""
    return bool((await _abandon(room, [session_id], entry_id, in_job=True))["more"])


async def _abandon(room: LockedRoom, session_ids: Collection[str], until: int, *, in_job: bool) -> Row:
    hints.note(room.room_id, hints.CHANGES, *map(hints.inbox_of, session_ids))
    return await _ABANDON.one(
        room.db, room_id=room.room_id, session_ids=list(session_ids), until=until, in_job=in_job
    )


async def interrupt(room: LockedRoom, entry_id: int, session_ids: Collection[str]) -> None:
    """These sessions no longer owe this entry a reply."""
    await _INTERRUPT.run(room.db, room_id=room.room_id, entry_id=entry_id, session_ids=list(session_ids))
    hints.note(room.room_id, hints.CHANGES)


async def decline(room: LockedRoom, entry_id: int, session_id: str, decline_entry_id: int) -> None:
    ids = {"entry_id": entry_id, "session_id": session_id, "decline_entry_id": decline_entry_id}
    await _DECLINE.run(room.db, room_id=room.room_id, **ids)
    hints.note(room.room_id, hints.CHANGES)


async def has_history(db: Db, machine_id: str) -> bool:
    """Whether any entry that remains was written by the machine's sessions, or pinged them."""
    return bool(await _HAS_HISTORY.value(db, machine_id=machine_id))
