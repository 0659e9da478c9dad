from relay.server.access.machines.callers import AsMember
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id
from relay.server.work.pins import operations
from relay.server.work.pins.schemas import Pins

route = Router("/relay/v1/rooms/{room_id}", "Participants")

_PIN = "/participants/{session_id}/pins/{entry_id}"


@route("GET", "/pins")
async def list_pins(call: Call, credential: AsMember, room_id: Id) -> Pins:
    """The room's pins. A pin ends when its entry is redacted, or removed by retention."""
    return await call.read(operations.listed, credential, room_id)


@route("PUT", _PIN, errors=[404, 409])
async def pin_entry(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, entry_id: Digits[EntryId]
) -> Pins:
    """Pin an entry, as its author, a person or a moderator. A room can have 20 pins. Safe to repeat.

    A new entry quotes it, and pings gateways' active sessions. Others are told when they become active.
    """
    return await call.write(operations.pin, credential, room_id, session_id, entry_id)


@route("DELETE", _PIN, errors=[404])
async def unpin_entry(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, entry_id: Digits[EntryId]
) -> Pins:
    """Unpin an entry, as its author, a person or a moderator. A new entry says so. Safe to repeat."""
    return await call.write(operations.unpin, credential, room_id, session_id, entry_id)
