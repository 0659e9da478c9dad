"""Pausing a room, by hand or by its ping budget. `relay.presence.access.HORIZON` holds the pings back."""

from collections.abc import Iterable

from relay.audit.operations import Action, record
from relay.db import hints
from relay.db.sql import Db, Sql
from relay.entries import changes
from relay.entries.writing import announce
from relay.errors import Code, Refusal
from relay.machines.operations import Caller
from relay.moderation.roles import describe, moderators_to_tell
from relay.moderation.schemas import ModeratedRoom
from relay.rooms import operations as rooms
from relay.tenants.operations import SERVER

_WINDOW_MS = 600_000

_PAUSE = Sql("""
    UPDATE rooms SET paused_after = last_entry_id, paused_by_thread = :thread_id
    WHERE room_id = :room_id AND paused_after IS NULL
    RETURNING tenant_id
""")
_RESUME = Sql("""
    UPDATE rooms SET paused_after = NULL, paused_by_thread = NULL, resumed_after = last_entry_id
    WHERE room_id = :room_id AND paused_after IS NOT NULL
""")
_BUDGET = Sql("SELECT ping_budget FROM rooms WHERE room_id = :room_id AND paused_after IS NULL")
_RESETS = f"(by_person OR created_at <= relay_now() - {_WINDOW_MS})"
_LATEST = Sql(f"""
    SELECT cardinality(ping) AS pings, {_RESETS} AS resets FROM entries
    WHERE thread_id = :thread_id AND entry_id > (SELECT resumed_after FROM rooms WHERE room_id = :room_id)
        AND (cardinality(ping) > 0 OR {_RESETS})
    ORDER BY entry_id DESC LIMIT :rows
""")


def check_not_paused(paused: bool) -> None:
    if paused:
        raise Refusal(Code.CONFLICT, "This room is paused. A moderator must resume it first.")


async def _pause(db: Db, by: Caller, room_id: str, thread_id: int | None) -> None:
    if tenant_id := await _PAUSE.value(db, room_id=room_id, thread_id=thread_id):
        await changes.record(db, room_id, "room")
        await record(db, by, Action.ROOM_PAUSE, tenant_id, room_id=room_id)


async def pause(db: Db, caller: Caller, room_id: str) -> ModeratedRoom:
    await rooms.lock_as_moderator(db, caller, room_id)
    await _pause(db, caller, room_id, None)
    return await describe(db, room_id)


async def resume(db: Db, caller: Caller, room_id: str) -> ModeratedRoom:
    room = await rooms.lock_as_moderator(db, caller, room_id)
    if await _RESUME.run(db, room_id=room_id):
        await changes.record(db, room_id, "room")
        await record(db, caller, Action.ROOM_RESUME, room.tenant_id, room_id=room_id)
        hints.note(room_id, hints.EVERY)
    return await describe(db, room_id)


def _unattended_pings(newest_first: Iterable[Iterable[int]]) -> int:
    total = 0
    for pings, resets in newest_first:
        if resets:
            break
        total += pings
    return total


async def enforce_budget(db: Db, room_id: str, thread_id: int) -> None:
    """Call it after an entry that pinged somebody, with the room locked."""
    budget = await _BUDGET.value(db, room_id=room_id)
    if budget is None:
        return
    pings = _unattended_pings(await _LATEST.rows(db, room_id=room_id, thread_id=thread_id, rows=budget + 1))
    if pings > budget:
        notice = (
            f"The room is paused: thread {thread_id} passed its ping budget.\n\n"
            f"It had {pings} pings in ten minutes with no word from a person, and the budget is {budget}. "
            "Agents get no new pings until a moderator resumes the room."
        )
        # The notice comes before the pause, so that it reaches a moderator that is an agent too.
        await announce(db, room_id, notice, to=await moderators_to_tell(db, room_id))
        await _pause(db, SERVER, room_id, thread_id)
