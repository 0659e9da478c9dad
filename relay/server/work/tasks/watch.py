"""Noticing that a task's holder has left, has gone quiet, or does not answer its offer."""

from collections.abc import Collection, Sequence

from relay.server.access.presence.attention import LAST_SIGN
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries.schemas import EntryEvent
from relay.server.messages.entries.text import quoted_title
from relay.server.messages.outbox import enqueue
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind
from relay.server.work.tasks import store, tell
from relay.server.work.tasks.schemas import Concern
from relay.server.work.tasks.store import AWAY_MS
from relay.server.work.tasks.tables import HELD

_AT_ONCE = 50

# These speak of `task` and its `holder`, which is a session.
HOLDER = """
    LEFT JOIN LATERAL (
        SELECT * FROM sessions WHERE room_id = task.room_id AND session_id = task.holder_id LIMIT 1
    ) holder ON true
"""
# For an offer, only an answer counts: its assignee may be there, and busy with something else.
_AWAY_AT = f"""{AWAY_MS} + greatest(task.changed_at, (
    SELECT {LAST_SIGN} FROM (SELECT holder.*) session WHERE task.state <> 'offered' OR task.offer_id IS NULL
))"""
# A gateway's lease is shorter than a restart or a bad connection may be.
_GONE_AT = f"holder.expires_at + CASE WHEN holder.standing_ms IS NULL THEN {AWAY_MS} ELSE 0 END"
# A holder that is back is no concern, even before the next look.
CONCERN = f"CASE WHEN task.concern <> 'away' OR {_AWAY_AT} <= relay_now() THEN task.concern END"

FIND_DUE = queue.finder(
    Kind.WATCH_TASKS,
    """
    SELECT room_id AS subject, (SELECT tenant_id FROM rooms WHERE room_id = due.room_id) AS tenant_id
    FROM (SELECT room_id FROM tasks WHERE look_at <= relay_now() ORDER BY look_at OFFSET 0) due
    WHERE (SELECT deleted_at IS NULL FROM rooms WHERE room_id = due.room_id) GROUP BY room_id
    """,
)
# `|| ''` keeps the planner on the index of what is due.
_DUE = Sql(f"""
    SELECT task.*, relay_now() AS now, {_AWAY_AT} AS away_at, {_GONE_AT} AS gone_at, (
        SELECT state IN ('unavailable', 'interrupted') FROM deliveries
        WHERE room_id = task.room_id AND entry_id = task.offer_id AND session_id = task.holder_id
    ) AS offer_lost, (SELECT created_at FROM entries WHERE room_id = task.room_id AND entry_id = concern_id)
        AS told_at
    FROM (
        SELECT * FROM tasks WHERE look_at <= relay_now() AND room_id || '' = :room_id
        ORDER BY look_at LIMIT {_AT_ONCE}
    ) task {HOLDER}
""")
_LOOK_AGAIN = Sql(f"UPDATE tasks SET look_at = :look_at WHERE {store.ONE}")
_LOOK_NOW = Sql(f"""
    UPDATE tasks SET look_at = 0 WHERE ctid = ANY (ARRAY(
        SELECT held.ctid FROM unnest(CAST(:session_ids AS uuid[])) wanted, LATERAL (
            SELECT ctid FROM tasks WHERE holder_id = wanted AND room_id = :room_id AND {HELD}
                AND state <> 'review' OFFSET 0
        ) held
    ))
""")
_CONCERNS_OF = Sql(f"""
    SELECT concern_id FROM unnest(CAST(:session_ids AS uuid[])) gone, LATERAL (
        SELECT concern_id FROM tasks WHERE room_id = :room_id AND requester_id = gone
            AND concern_id IS NOT NULL
        ORDER BY concern_id DESC LIMIT {_AT_ONCE}
    ) concern LIMIT {_AT_ONCE}
""")


async def sessions_left(room: LockedRoom, session_ids: Collection[str]) -> None:
    """What they held is open again, and what needed them needs the moderators."""
    if room.has_subscriptions:
        for (entry_id,) in await _CONCERNS_OF.rows(room.db, room_id=room.room_id, session_ids=[*session_ids]):
            await enqueue.for_moderators(room, entry_id)
    await look_at_holders(room, [*session_ids])


async def look_at_holders(room: LockedRoom, session_ids: Sequence[str]) -> None:
    """A job does what there is no time for."""
    if await _LOOK_NOW.run(room.db, room_id=room.room_id, session_ids=session_ids):
        await _look(room)


async def watch_tasks(db: Db, job: Job) -> bool:
    room = await rooms.lock(db, job.subject)
    return room is not None and not room.deleted and await _look(room)


async def _look(room: LockedRoom) -> bool:
    """Say whether there may be more."""
    rows = await _DUE.rows(room.db, room_id=room.room_id)
    for row in rows:
        if not await queue.has_time(room.db):
            break
        await _judge(room, row)
    return bool(rows)


async def _judge(room: LockedRoom, row: Row) -> None:
    task, now = store.stage_of(row), row["now"]
    assert task.holder
    name, about = quoted_title(task.holder.title), task.holder.session_id
    is_gone = row["gone_at"] is None or row["gone_at"] <= now
    if is_gone or (row["offer_lost"] and (task.state == "offered" or task.as_question)):
        concern: Concern = "gone" if is_gone else "declined"
        why = "has left" if is_gone else "can no longer answer its offer"
        await tell.withdraw_offer(room, task)
        event: EntryEvent = {"type": "task.reopened", "session_id": about}
        text = f"Task #{task.task_id} is open again: {name} {why}."
        await tell.notice(room, task.given(None, concern), text, event)
        return
    is_away = row["away_at"] <= now
    if task.concern == "away" and row["away_at"] > row["told_at"]:
        task = task.to(task.state)
        await store.save(room, task)
    if is_away and not (task.concern or task.waits_for):
        if task.state == "offered" and task.offer_id:
            concern, why = "unanswered", "has not answered its offer"
            event = {"type": "task.unanswered", "session_id": about}
        else:
            concern, why = "away", "has been away"
            event = {"type": "task.away", "session_id": about}
        text = f"Task #{task.task_id} has stalled: {name} {why} for ten minutes."
        await tell.notice(room, task.to(task.state, concern), text, event, changed=False)
    look_at = min(now + AWAY_MS if is_away else row["away_at"], row["gone_at"])
    await _LOOK_AGAIN.run(room.db, room_id=room.room_id, task_id=task.task_id, look_at=look_at)
