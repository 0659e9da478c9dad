"""Who is in a room, and staying in one without a gateway."""

from relay.actions import sessions
from relay.http.call import Call
from relay.http.routing import Router
from relay.machines.callers import AsMember
from relay.presence import roster
from relay.presence.schemas import Lease, Roster, Standing
from relay.shapes import OK, Id, Ok

route = Router("/relay/v1/rooms/{room_id}", "Participants")


@route("GET", "/sessions")
async def list_participants(call: Call, credential: AsMember, room_id: Id) -> Roster:
    """Every live session, idle ones too, with its machine."""
    return await call.read(roster.participants, credential, room_id)


@route("PUT", "/standing/{session_id}", errors=[409], routine=True)
async def keep_standing(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Standing
) -> Lease:
    """Create, rename or renew a named session that needs no heartbeats. Publishing renews it too."""
    return await call.write(sessions.keep_standing, credential, room_id, session_id, body)


@route("DELETE", "/standing/{session_id}")
async def end_standing(call: Call, credential: AsMember, room_id: Id, session_id: Id) -> Ok:
    """End one of the caller's standing participants. What it owes becomes `unavailable`. Safe to repeat."""
    await call.write(sessions.end_standing, credential, room_id, session_id)
    return OK
