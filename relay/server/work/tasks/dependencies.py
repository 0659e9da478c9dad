"""Tasks that wait for others."""

from collections.abc import Sequence
from dataclasses import replace

from relay.server.access.rooms.lock import LockedRoom
from relay.server.platform.db.sql import Sql
from relay.server.work.tasks import store, tell
from relay.server.work.tasks.rules import Stage
from relay.server.work.tasks.tables import WAITING
from relay.shared.errors import Code, Refusal

# Each is told in the transaction that ends the task.
MOST_WAITING = 100

_STATES = Sql(f"""
    SELECT wanted, (SELECT state FROM tasks WHERE room_id = :room_id AND task_id = wanted), (
        SELECT count(*) FROM tasks
        WHERE room_id = :room_id AND {WAITING} AND wanted = ANY (waits_for) AND task_id <> :task_id
    ) FROM unnest(CAST(:task_ids AS bigint[])) wanted
""")
_LEADS_BACK = Sql("""
    WITH RECURSIVE reached (task_id) AS (
        SELECT unnest(CAST(:task_ids AS bigint[]))
        UNION
        SELECT unnest((SELECT waits_for FROM tasks WHERE room_id = :room_id AND task_id = reached.task_id))
        FROM reached
    )
    SELECT EXISTS (SELECT FROM reached WHERE task_id = :task_id)
""")


async def wait_for(room: LockedRoom, task: Stage, after: Sequence[int] | None) -> Stage:
    """With no `after` it waits as before, but no longer for what was cancelled."""
    ids = {"room_id": room.room_id, "task_id": task.task_id}
    wanted = sorted(set(task.waits_for if after is None else after))
    waits_for, forgotten = [], []
    for task_id, state, waiting in await _STATES.rows(room.db, **ids, task_ids=wanted):
        if after is None and state in (None, "cancelled"):
            forgotten.append(task_id)
        elif state is None:
            raise store.no_such_task(task_id)
        elif state == "cancelled":
            raise Refusal(Code.CONFLICT, f"Task #{task_id} is cancelled, so nothing can wait for it.")
        elif state != "done":
            if waiting >= MOST_WAITING:
                message = (
                    f"{MOST_WAITING} tasks wait for #{task_id}, which is the limit. Wait for one of them."
                )
                raise Refusal(Code.CAPACITY, message)
            waits_for.append(task_id)
    if task.task_id and await _LEADS_BACK.value(room.db, **ids, task_ids=waits_for):
        message = f"That is a cycle: task #{task.task_id} would wait for itself, and could never begin."
        raise Refusal(Code.CONFLICT, message)
    after_ids = [each for each in task.after_ids if each not in forgotten] if after is None else wanted
    return replace(task, after_ids=after_ids, waits_for=waits_for)


async def release(room: LockedRoom, done_id: int) -> None:
    for waiting in await store.waiting_for(room, done_id):
        task = replace(waiting, waits_for=[each for each in waiting.waits_for if each != done_id])
        if task.waits_for:
            await store.save(room, task)
        elif task.holder:
            await tell.offer(room, task)
        else:
            text = f"Task #{task.task_id} is ready for anybody to take, now that #{done_id} is done."
            await tell.notice(room, task, text, {"type": "task.ready", "entry_id": done_id})


async def strand(room: LockedRoom, cancelled_id: int) -> None:
    """They go on waiting, since only their requesters know whether they still make sense."""
    for task in await store.waiting_for(room, cancelled_id):
        text = (
            f"Task #{task.task_id} waits for #{cancelled_id}, which was cancelled. "
            "Its requester can assign it again to go on without that, or cancel it."
        )
        stranded = task.to(task.state, "stranded")
        await tell.notice(
            room, stranded, text, {"type": "task.stranded", "entry_id": cancelled_id}, task.holder_id
        )
