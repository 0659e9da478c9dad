"""Noting what has happened for the subscriptions that want it."""

from collections.abc import Sequence
from typing import Literal

from relay.server.access.rooms.lock import LockedRoom
from relay.server.platform.db.sql import Sql, as_ids, id_list

Event = Literal["entry.created", "round.closed", "round.decided", "council.ended", "room.paused"]
NEED = "need"

MOST_WAITING = 10_000


def _noting(wanted: str) -> Sql:
    return Sql(f"""
        WITH told AS (
            UPDATE subscriptions SET waiting = waiting + 1,
                due_at = coalesce(due_at, relay_now() + after_seconds * 1000::bigint),
                off_at = CASE WHEN waiting >= {MOST_WAITING} THEN relay_now() END,
                error = CASE WHEN waiting >= {MOST_WAITING} THEN 'It fell too far behind.' ELSE error END
            WHERE room_id = :room_id AND off_at IS NULL AND ({wanted})
            RETURNING subscription_id, events
        )
        INSERT INTO happenings (subscription_id, type, entry_id)
        SELECT subscription_id, CASE WHEN events THEN :type ELSE '{NEED}' END, :entry_id FROM told
    """)


_ENTRY = _noting(f"events OR session_id = ANY ({as_ids('asked')})")
_EVENT = _noting("events")
_FOR_MODERATORS = _noting("NOT events")


async def _note(statement: Sql, room: LockedRoom, type: str, entry_id: int | None, **more: object) -> None:
    if room.has_subscriptions:
        await statement.run(room.db, room_id=room.room_id, type=type, entry_id=entry_id, **more)


async def entry(room: LockedRoom, entry_id: int, asked: Sequence[str]) -> None:
    await _note(_ENTRY, room, "entry.created", entry_id, asked=id_list(asked))


async def event(room: LockedRoom, type: Event, entry_id: int | None) -> None:
    await _note(_EVENT, room, type, entry_id)


async def for_moderators(room: LockedRoom, entry_id: int) -> None:
    """Whom it needs is judged when the notice is due, by the rule in `participants/needs.py`."""
    await _note(_FOR_MODERATORS, room, NEED, entry_id)
