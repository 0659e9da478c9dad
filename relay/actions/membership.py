"""Taking a machine out of a room, and deleting a room."""

from relay.actions.sessions import sessions_left
from relay.db.sql import Db
from relay.invitations import operations as invitations
from relay.machines.operations import Caller, Machine
from relay.outbox import ending
from relay.presence import releasing
from relay.rooms import operations as rooms
from relay.rooms.locking import LockedRoom


async def remove_member(db: Db, caller: Caller, room_id: str, machine_id: str) -> None:
    room = await rooms.lock_for(db, caller, room_id)
    if not (isinstance(caller, Machine) and caller.machine_id == machine_id):
        rooms.check_owner(caller, room)
    await remove_from_locked_room(room, caller, machine_id)


async def remove_from_locked_room(room: LockedRoom, by: Caller, machine_id: str) -> None:
    await rooms.remove_member(room, by, machine_id)
    await invitations.revoke_made_by(room, by, machine_id)
    await ending.end_of_member(room, by, machine_id)
    await sessions_left(room, await releasing.release(room, machine_id))


async def delete_room(db: Db, caller: Caller, room_id: str) -> None:
    await delete_locked_room(await rooms.lock_as_owner(db, caller, room_id), caller)


async def delete_locked_room(room: LockedRoom, by: Caller) -> None:
    """The room is gone to every caller at once. Housekeeping purges its rows."""
    await rooms.mark_deleted(room, by)
    await ending.end_of_room(room, by)
    await invitations.erase_all(room.db, [room])
