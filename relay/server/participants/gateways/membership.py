"""Taking a machine out of a room, and deleting a room."""

from relay.server.access.invitations import operations as invitations
from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.presence import release_claims
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.outbox import unsubscribe
from relay.server.participants import end_keys
from relay.server.participants.presence import sessions_left
from relay.server.platform.db.sql import Db
from relay.shared.errors import Code, Refusal


async def remove_member(db: Db, caller: Caller, room_id: str, machine_id: str) -> None:
    room = await rooms.lock_for(db, caller, room_id)
    if not (isinstance(caller, Machine) and caller.machine_id == machine_id):
        rooms.check_owner(caller, room)
    elif caller.key:
        raise Refusal(
            Code.FORBIDDEN, "A key cannot take its machine out of the room. Leave as its participant."
        )
    await remove_from_locked_room(room, caller, machine_id)


async def remove_from_locked_room(room: LockedRoom, by: Caller, machine_id: str) -> None:
    await rooms.remove_member(room, by, machine_id)
    await invitations.revoke_made_by(room, by, machine_id)
    await unsubscribe.end_of_member(room, by, machine_id)
    opened = await end_keys.of_machine(room, by, machine_id)
    await sessions_left(room, [*opened, *await release_claims.release(room, machine_id)])


async def delete_room(db: Db, caller: Caller, room_id: str) -> None:
    await delete_locked_room(await rooms.lock_as_owner(db, caller, room_id), caller)


async def delete_locked_room(room: LockedRoom, by: Caller) -> None:
    """The room is gone to every caller at once. Housekeeping purges its rows."""
    await rooms.mark_deleted(room, by)
    await unsubscribe.end_of_room(room, by)
    await invitations.erase_all(room.db, [room])
