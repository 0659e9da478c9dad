from relay.server.access.machines.callers import AsAnyone, AsMember
from relay.server.access.rooms import operations
from relay.server.access.rooms.schemas import Membership, RoomAnswer, RoomCreation
from relay.server.access.tenants.operations import DEFAULT_TENANT
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Id

route = Router("/v1/rooms", "Rooms")


@route("GET", "")
async def list_rooms(call: Call, credential: AsMember) -> list[RoomAnswer]:
    """The calling machine's rooms, oldest first."""
    return [room.answer() for room in await call.read_together(operations.rooms_of_callers, credential)]


@route("POST", "", errors=[404, 409])
async def create_room(call: Call, caller: AsAnyone, body: RoomCreation) -> RoomAnswer:
    """Create a room. For a machine with `can_create_rooms`, or an admin. Safe to repeat."""
    call.lock = caller.tenant_id or DEFAULT_TENANT
    return (await call.write(operations.create, caller, body)).answer()


@route("GET", "/{room_id}/members")
async def list_members(call: Call, credential: AsMember, room_id: Id) -> list[Membership]:
    """The room's machines."""
    return await call.read(operations.members, credential, room_id)
