"""A task's row. It changes only under its room's lock, beside the entry that tells of the change."""

from collections.abc import Sequence

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.outbox import enqueue
from relay.server.platform.db.sql import Row, Sql
from relay.server.work.tasks.rules import AT_WORK, ENDED, Holder, Stage
from relay.server.work.tasks.tables import FREE, HELD, WAITING
from relay.shared.errors import Code, Refusal

ONE = "room_id = :room_id AND task_id = :task_id"
_LIVE_THREAD = "NOT (SELECT expired FROM threads WHERE room_id = :room_id AND thread_id = :task_id)"
_FIND = Sql(f"SELECT * FROM tasks WHERE {ONE} AND {_LIVE_THREAD}")
_WAITING_FOR = Sql(f"""
    SELECT * FROM tasks WHERE room_id = :room_id AND {WAITING} AND :task_id = ANY (waits_for) ORDER BY task_id
""")
_OLDEST_READY = Sql(f"""
    SELECT least(
        (SELECT task_id FROM tasks WHERE room_id = :room_id AND {FREE} ORDER BY task_id LIMIT 1),
        (
            SELECT task_id FROM tasks WHERE holder_id = :session_id AND room_id = :room_id AND {HELD}
                AND state = 'offered' AND waits_for = '{{}}'
            ORDER BY task_id LIMIT 1
        )
    )
""")
_CREATE = Sql("""
    WITH noted AS (UPDATE rooms SET has_tasks = true WHERE room_id = :room_id AND NOT has_tasks)
    INSERT INTO tasks (
        room_id, task_id, state, requester_id, requester_person, has_claims, after_ids, waits_for, entry_id
    )
    VALUES (:room_id, :task_id, 'open', :requester_id, :person, :has_claims, '{}', '{}', :task_id)
""")
_SAVE = Sql(f"""
    UPDATE tasks SET state = :state, holder_id = :holder_id, holder_machine_id = :holder_machine_id,
        holder_title = :holder_title, after_ids = :after_ids, waits_for = :waits_for, offer_id = :offer_id,
        as_question = :as_question, concern = :concern, concern_id = :concern_id,
        entry_id = coalesce(:entry_id, entry_id),
        changed_at = CASE WHEN CAST(:entry_id AS bigint) IS NULL THEN changed_at ELSE relay_now() END,
        ended_at = CASE WHEN :ended THEN relay_now() END,
        look_at = CASE WHEN :watched THEN least(
            relay_now() + :away_ms,
            (SELECT expires_at FROM sessions WHERE room_id = :room_id AND session_id = :holder_id)
        ) END
    WHERE {ONE}
""")

AWAY_MS = 600_000


def no_such_task(task_id: int) -> Refusal:
    return Refusal(Code.NOT_FOUND, f"#{task_id} is no task in this room. The board lists their numbers.")


def stage_of(row: Row) -> Stage:
    holder = row["holder_id"] and Holder(row["holder_id"], row["holder_machine_id"], row["holder_title"])
    return Stage(holder=holder, **{name: row[name] for name in Stage.__slots__ if name != "holder"})


async def find(room: LockedRoom, task_id: int) -> Stage | None:
    row = await _FIND.row(room.db, room_id=room.room_id, task_id=task_id)
    return stage_of(row) if row else None


async def get(room: LockedRoom, task_id: int) -> Stage:
    if task := await find(room, task_id):
        return task
    raise no_such_task(task_id)


async def oldest_ready(room: LockedRoom, session_id: str) -> Stage:
    if task_id := await _OLDEST_READY.value(room.db, room_id=room.room_id, session_id=session_id):
        return await get(room, task_id)
    raise Refusal(Code.NOT_FOUND, "No task is ready for you. The board shows what is held and what waits.")


async def waiting_for(room: LockedRoom, task_id: int) -> Sequence[Stage]:
    return [*map(stage_of, await _WAITING_FOR.rows(room.db, room_id=room.room_id, task_id=task_id))]


async def create(room: LockedRoom, task: Stage, *, by_person: bool, has_claims: bool) -> None:
    facts = {"requester_id": task.requester_id, "person": by_person, "has_claims": has_claims}
    await _CREATE.run(room.db, room_id=room.room_id, task_id=task.task_id, **facts)
    await save(room, task)


async def save(room: LockedRoom, task: Stage, entry_id: int | None = None, *, changed: bool = True) -> None:
    """`entry_id` tells of this. It is also what a new concern points to, and is sent to subscriptions."""
    fields = {name: getattr(task, name) for name in Stage.__slots__}
    if task.concern and not task.concern_id and entry_id:
        fields["concern_id"] = entry_id
        await enqueue.for_moderators(room, entry_id)
    holder = dict(
        zip(("holder_id", "holder_machine_id", "holder_title"), task.holder or [None] * 3, strict=True)
    )
    times = {"ended": task.state in ENDED, "watched": task.state in AT_WORK, "away_ms": AWAY_MS}
    latest = entry_id if changed else None
    await _SAVE.run(room.db, room_id=room.room_id, entry_id=latest, **fields, **holder, **times)
