"""Whether a thread has passed its room's ping budget, and the pause that follows."""

from collections.abc import Iterable

from relay.server.access.audit.operations import Action, record
from relay.server.access.machines.operations import Caller
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes
from relay.server.messages.outbox import enqueue
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Sql

_WINDOW_MS = 600_000

_PAUSE = Sql("""
    UPDATE rooms SET paused_after = last_entry_id, paused_by_thread = :thread_id
    WHERE room_id = :room_id AND paused_after IS NULL
""")
_BUDGET = Sql("SELECT ping_budget FROM rooms WHERE room_id = :room_id AND paused_after IS NULL")
_RESETS = f"(by_person OR created_at <= relay_now() - {_WINDOW_MS})"
_LATEST = Sql(f"""
    SELECT cardinality(ping) AS pings, {_RESETS} AS resets FROM entries
    WHERE thread_id = :thread_id AND entry_id > (SELECT resumed_after FROM rooms WHERE room_id = :room_id)
        AND (cardinality(ping) > 0 OR {_RESETS})
    ORDER BY entry_id DESC LIMIT :rows
""")


def _unattended_pings(newest_first: Iterable[Iterable[int]]) -> int:
    total = 0
    for pings, resets in newest_first:
        if resets:
            break
        total += pings
    return total


async def overrun(room: LockedRoom, thread_id: int) -> str | None:
    """The notice to give, if the thread has passed the budget of a room that is not yet paused."""
    budget = await _BUDGET.value(room.db, room_id=room.room_id)
    if budget is None:
        return None
    latest = await _LATEST.rows(room.db, room_id=room.room_id, thread_id=thread_id, rows=budget + 1)
    if (pings := _unattended_pings(latest)) <= budget:
        return None
    return (
        f"The room is paused: thread {thread_id} passed its ping budget.\n\n"
        f"It had {pings} pings in ten minutes with no word from a person, and the budget is {budget}. "
        "Agents get no new pings until a moderator resumes the room."
    )


async def pause(room: LockedRoom, by: Caller, thread_id: int | None = None) -> None:
    """`thread_id` is the thread that passed the budget. A moderator's pause has none."""
    if await _PAUSE.run(room.db, room_id=room.room_id, thread_id=thread_id):
        await changes.record(room, "room")
        hints.note(room.room_id, hints.EVERY)
        await enqueue.event(room, "room.paused", None)
        await record(room.db, by, Action.ROOM_PAUSE, room.tenant_id, room_id=room.room_id)
