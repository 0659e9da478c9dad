"""A moderator's pause and resume. `relay.server.access.presence.access.HORIZON` holds the pings back."""

from relay.server.access.audit.operations import Action, record
from relay.server.access.machines.operations import Caller
from relay.server.access.rooms import operations as rooms
from relay.server.messages.entries import changes, ping_budget
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.moderation.roles import describe
from relay.server.work.moderation.schemas import ModeratedRoom
from relay.shared.errors import Code, Refusal

_RESUME = Sql("""
    UPDATE rooms SET paused_after = NULL, paused_by_thread = NULL, resumed_after = last_entry_id
    WHERE room_id = :room_id AND paused_after IS NOT NULL
""")


def check_not_paused(paused: bool) -> None:
    if paused:
        raise Refusal(Code.CONFLICT, "This room is paused. A moderator must resume it first.")


async def pause(db: Db, caller: Caller, room_id: str) -> ModeratedRoom:
    await ping_budget.pause(await rooms.lock_as_moderator(db, caller, room_id), caller)
    return await describe(db, room_id)


async def resume(db: Db, caller: Caller, room_id: str) -> ModeratedRoom:
    room = await rooms.lock_as_moderator(db, caller, room_id)
    if await _RESUME.run(db, room_id=room_id):
        await changes.record(room, "room")
        await record(db, caller, Action.ROOM_RESUME, room.tenant_id, room_id=room_id)
        hints.note(room_id, hints.EVERY)
    return await describe(db, room_id)
