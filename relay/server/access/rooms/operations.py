from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from relay.server.access.audit.operations import Action, record
from relay.server.access.key_credential import may_moderate
from relay.server.access.machines import operations as machines
from relay.server.access.machines.operations import MACHINE_AND_HOME, SUSPENDED, Caller, Machine
from relay.server.access.rooms.access import CALLER, check_machine, not_a_member, require_member
from relay.server.access.rooms.lock import LockedRoom, RoomLock
from relay.server.access.rooms.schemas import Membership, RoomAnswer, RoomCreation
from relay.server.access.tenants.operations import Admin, check_quota, lock_tenant
from relay.server.platform.db import hints
from relay.server.platform.db.batches import judged
from relay.server.platform.db.sql import Db, Lookup, Row, Sql
from relay.shared.errors import Code, Refusal

ROOMS_PER_MACHINE = 32
MACHINES_PER_ROOM = 256


@dataclass(frozen=True, slots=True)
class Room:
    room_id: str
    tenant_id: str
    name: str
    owner_machine_id: str
    created_at: int
    deleted: bool
    suspended: bool

    def answer(self) -> RoomAnswer:
        return {
            "room_id": self.room_id,
            "name": self.name,
            "owner_machine_id": self.owner_machine_id,
            "created_at": self.created_at,
        }


AnyRoom = TypeVar("AnyRoom", Room, LockedRoom)

_COLUMNS = """
    room.room_id, room.tenant_id, room.name, room.owner_machine_id, room.created_at,
    room.deleted_at IS NOT NULL,
    (SELECT suspended_at IS NOT NULL FROM tenants WHERE tenant_id = room.tenant_id)
"""
_FIND = Sql(f"SELECT {_COLUMNS} FROM rooms room WHERE room.room_id = :room_id")
_JOINED = f"""
    SELECT json_agg(json_build_array({_COLUMNS}) ORDER BY room.created_at, room.room_id)
    FROM members member, LATERAL (SELECT * FROM rooms WHERE room_id = member.room_id LIMIT 1) room
    WHERE member.machine_id = machine.machine_id
"""
_OF_MACHINE = Sql(f"SELECT ({_JOINED}) FROM machines machine WHERE machine_id = :machine_id")
_OF_CALLER = Lookup(
    f"SELECT {SUSPENDED} AS suspended, ({_JOINED}) AS rooms FROM {MACHINE_AND_HOME} WHERE {CALLER}",
    credential="bytea",
)
_LOCK = RoomLock("room_id = :room_id")
_LOCK_OF_MACHINE = RoomLock("room_id IN (SELECT room_id FROM members WHERE machine_id = :machine_id)")
_INSERT = Sql("""
    INSERT INTO rooms (room_id, tenant_id, name, owner_machine_id)
    VALUES (:room_id, :tenant_id, :name, :owner_machine_id)
    RETURNING created_at
""")
_COUNT = Sql("SELECT count(*) FROM rooms WHERE tenant_id = :tenant_id AND deleted_at IS NULL")
_MARK_DELETED = Sql("""
    WITH gone AS (DELETE FROM members WHERE room_id = ANY (:ids))
    UPDATE rooms SET deleted_at = relay_now(), stored_bytes = 0, entry_count = 0 WHERE room_id = ANY (:ids)
""")
_TRANSFER = Sql("UPDATE rooms SET owner_machine_id = :machine_id WHERE room_id = :room_id")
_IS_MEMBER = Sql("SELECT EXISTS (SELECT FROM members WHERE room_id = :room_id AND machine_id = :machine_id)")
_IS_MODERATOR = Sql("SELECT moderator FROM members WHERE room_id = :room_id AND machine_id = :machine_id")
_SET_MODERATOR = Sql("""
    UPDATE members SET moderator = :moderator
    WHERE room_id = :room_id AND machine_id = :machine_id AND moderator <> :moderator
""")
_CROWDING = Sql("""
    SELECT (SELECT count(*) FROM members WHERE machine_id = :machine_id) AS rooms,
        (SELECT count(*) FROM members WHERE room_id = :room_id) AS machines
""")
_ADD_MEMBER = Sql("INSERT INTO members (room_id, machine_id) VALUES (:room_id, :machine_id)")
_REMOVE_MEMBER = Sql("DELETE FROM members WHERE room_id = :room_id AND machine_id = :machine_id")
_MEMBERS = Sql("""
    SELECT machine_id, machine.name, member.joined_at, machine_id = room.owner_machine_id AS owns
    FROM members member JOIN machines machine USING (machine_id) JOIN rooms room USING (room_id)
    WHERE room_id = :room_id
    ORDER BY machine_id
""")


async def find(db: Db, room_id: str) -> Room | None:
    """Rooms that are deleted but not yet purged are found too."""
    row = await _FIND.row(db, room_id=room_id)
    return Room(*row) if row else None


async def details(room: LockedRoom) -> Room:
    return Room(*await _FIND.one(room.db, room_id=room.room_id))


async def lock(db: Db, room_id: str) -> LockedRoom | None:
    return next(iter(await _LOCK.take(db, room_id=room_id)), None)


async def rooms_of(db: Db, machine_id: str) -> list[Room]:
    return [Room(*each) for each in await _OF_MACHINE.value(db, machine_id=machine_id) or ()]


async def rooms_of_callers(db: Db, credentials: Sequence[bytes]) -> list[list[Room] | Refusal]:
    def rooms(row: Row | None) -> list[Room]:
        return [Room(*each) for each in check_machine(row)["rooms"] or ()]

    return [
        judged(rooms, row)
        for row in await _OF_CALLER.rows(db, [{"credential": each} for each in credentials])
    ]


async def lock_rooms_of(db: Db, machine_id: str) -> list[LockedRoom]:
    """Call it with the machine locked, so that it can join no further room."""
    locked = {room.room_id: room for room in await _LOCK_OF_MACHINE.take(db, machine_id=machine_id)}
    # Read anew: it may have been removed from a room while it waited for that room's lock.
    return [locked[room.room_id] for room in await rooms_of(db, machine_id)]


async def is_member(db: Db, room_id: str, machine_id: str) -> bool:
    return bool(await _IS_MEMBER.value(db, room_id=room_id, machine_id=machine_id))


async def check_access(db: Db, caller: Caller, room: AnyRoom | None) -> AnyRoom:
    """The room, for one of its members or its tenant's admin. Another tenant's looks missing."""
    if isinstance(caller, Admin):
        if room is None or room.deleted or not caller.sees(room.tenant_id):
            raise Refusal(Code.NOT_FOUND, "No such room.")
    elif room is None:
        raise not_a_member()
    else:
        # Read anew: the machine may have been suspended while it waited for the room's lock.
        await require_member(db, caller.credential, room.room_id)
    return room


def _check_key_moderates(caller: Caller) -> None:
    if isinstance(caller, Machine) and not may_moderate(caller.credential):
        message = "This key does not moderate. Ask a person who does, or ask for a key that does."
        raise Refusal(Code.FORBIDDEN, message)


def check_owner(caller: Caller, room: AnyRoom) -> AnyRoom:
    if isinstance(caller, Machine) and caller.machine_id != room.owner_machine_id:
        raise Refusal(Code.FORBIDDEN, "Only the room's owner or an admin may do this.")
    _check_key_moderates(caller)
    return room


async def moderates(db: Db, caller: Caller, room: Room | LockedRoom) -> bool:
    """For a caller that has access to the room."""
    if isinstance(caller, Machine) and not may_moderate(caller.credential):
        return False
    if isinstance(caller, Admin) or caller.machine_id == room.owner_machine_id:
        return True
    return bool(await _IS_MODERATOR.value(db, room_id=room.room_id, machine_id=caller.machine_id))


async def lock_as_moderator(db: Db, caller: Caller, room_id: str) -> LockedRoom:
    room = await lock_for(db, caller, room_id)
    _check_key_moderates(caller)
    if not await moderates(db, caller, room):
        raise Refusal(Code.FORBIDDEN, "Only a moderator of this room may do this. Ask its owner.")
    return room


async def set_moderator(room: LockedRoom, by: Caller, machine_id: str, moderator: bool) -> None:
    subject = {"room_id": room.room_id, "machine_id": machine_id, "moderator": moderator}
    if await _SET_MODERATOR.run(room.db, **subject):
        await record(room.db, by, Action.MEMBER_MODERATOR, room.tenant_id, **subject)


async def find_for(db: Db, caller: Caller, room_id: str) -> Room:
    return await check_access(db, caller, await find(db, room_id))


async def lock_for(db: Db, caller: Caller, room_id: str) -> LockedRoom:
    return await check_access(db, caller, await lock(db, room_id))


async def lock_as_owner(db: Db, caller: Caller, room_id: str) -> LockedRoom:
    return check_owner(caller, await lock_for(db, caller, room_id))


async def create(db: Db, caller: Caller, request: RoomCreation) -> Room:
    owner_id = request.owner_machine_id
    home = machines.check_acts_for(caller, owner_id, await machines.find(db, owner_id)).tenant_id
    tenant = await lock_tenant(db, home)
    owner = await machines.lock_for(db, caller, owner_id)
    if owner.tenant_id != home:
        raise Refusal(Code.CONFLICT, "The owner has just moved to another tenant. Try again.")
    if isinstance(caller, Machine) and not owner.can_create_rooms:
        raise Refusal(Code.FORBIDDEN, "This machine may not create rooms. Ask an admin to allow it.")
    if room := await find(db, request.room_id):
        if room.deleted or (room.name, room.owner_machine_id) != (request.name, owner_id):
            raise Refusal(Code.CONFLICT, "This room_id is taken by a different room.")
        return room
    await machines.check_may_own(db, owner)
    if tenant["max_rooms"] is not None:
        check_quota("rooms", tenant["max_rooms"], await _COUNT.value(db, tenant_id=home) + 1)
    created_at = await _INSERT.value(db, tenant_id=home, **vars(request))
    (created,) = await _LOCK.take(db, room_id=request.room_id)
    await add_member(created, owner_id)
    await record(db, caller, Action.ROOM_CREATE, home, room_id=request.room_id, machine_id=owner_id)
    return Room(request.room_id, home, request.name, owner_id, created_at, False, False)


async def transfer(db: Db, caller: Caller, room_id: str, machine_id: str) -> Room:
    heir = await machines.lock(db, machine_id)
    room = await lock_as_owner(db, caller, room_id)
    if heir is None or not await is_member(db, room_id, machine_id):
        raise Refusal(Code.CONFLICT, "The new owner must be a member of the room. Invite it first.")
    if heir.tenant_id != room.tenant_id:
        raise Refusal(Code.CONFLICT, "That member is a guest. A room stays within its tenant.")
    if machine_id != room.owner_machine_id:
        await machines.check_may_own(db, heir)
        await _TRANSFER.run(db, room_id=room_id, machine_id=machine_id)
        owners = {"machine_id": machine_id, "former_owner_id": room.owner_machine_id}
        await record(db, caller, Action.ROOM_TRANSFER, room.tenant_id, room_id=room_id, **owners)
    return await details(room)


async def mark_all_deleted(db: Db, rooms: Sequence[LockedRoom]) -> None:
    room_ids = [room.room_id for room in rooms]
    await _MARK_DELETED.run(db, ids=room_ids)
    for room_id in room_ids:
        hints.note(room_id, hints.EVERY)


async def mark_deleted(room: LockedRoom, by: Caller) -> None:
    await mark_all_deleted(room.db, [room])
    name = (await details(room)).name
    await record(room.db, by, Action.ROOM_DELETE, room.tenant_id, room_id=room.room_id, name=name)


async def add_member(room: LockedRoom, machine_id: str) -> None:
    """The machine's lock, taken before the room's, makes the count of its rooms exact."""
    crowding = await _CROWDING.one(room.db, room_id=room.room_id, machine_id=machine_id)
    if crowding["rooms"] >= ROOMS_PER_MACHINE:
        raise Refusal(Code.CAPACITY, f"A machine can be in {ROOMS_PER_MACHINE} rooms. Leave one first.")
    if crowding["machines"] >= MACHINES_PER_ROOM:
        raise Refusal(Code.CAPACITY, f"A room can have {MACHINES_PER_ROOM} machines. Remove one first.")
    await _ADD_MEMBER.run(room.db, room_id=room.room_id, machine_id=machine_id)


async def remove_member(room: LockedRoom, by: Caller, machine_id: str) -> None:
    if machine_id == room.owner_machine_id:
        raise Refusal(Code.CONFLICT, "The owner cannot leave its room. Transfer or delete the room instead.")
    if not await _REMOVE_MEMBER.run(room.db, room_id=room.room_id, machine_id=machine_id):
        raise Refusal(Code.FORBIDDEN, "That machine is not a member of this room.")
    hints.note(room.room_id, hints.EVERY)
    await record(
        room.db, by, Action.MEMBER_REMOVE, room.tenant_id, room_id=room.room_id, machine_id=machine_id
    )


async def members(db: Db, credential: bytes, room_id: str) -> list[Membership]:
    await require_member(db, credential, room_id)
    return [
        {
            "machine_id": machine_id,
            "name": name,
            "role": "owner" if owns else "member",
            "joined_at": joined_at,
        }
        for machine_id, name, joined_at, owns in await _MEMBERS.rows(db, room_id=room_id)
    ]
