from relay.server.access.machines.callers import AsMember
from relay.server.access.presence import operations
from relay.server.access.presence.schemas import ListedSession
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Id

route = Router("/v1/rooms", "Presence")


@route("GET", "/{room_id}/sessions")
async def list_sessions(call: Call, credential: AsMember, room_id: Id) -> list[ListedSession]:
    """The room's live sessions that are not idle."""
    return await call.read(operations.listed, credential, room_id)
