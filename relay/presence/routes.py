from relay.http.call import Call
from relay.http.routing import Router
from relay.machines.callers import AsMember
from relay.presence import operations
from relay.presence.schemas import ListedSession
from relay.shapes import Id

route = Router("/v1/rooms", "Presence")


@route("GET", "/{room_id}/sessions")
async def list_sessions(call: Call, credential: AsMember, room_id: Id) -> list[ListedSession]:
    """The room's live sessions that are not idle."""
    return await call.read(operations.listed, credential, room_id)
