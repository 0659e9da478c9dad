from relay.server.access.hand_overs import operations
from relay.server.access.hand_overs.schemas import HandOver, HandOverClaim, Login
from relay.server.access.machines.callers import AsMember, AsNewcomer
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Id, Ok

route = Router("/relay/v1", "Hand-overs")


@route("POST", "/rooms/{room_id}/participants/{session_id}/hand-overs")
async def offer_hand_over(call: Call, credential: AsMember, room_id: Id, session_id: Id) -> HandOver:
    """A code with which one browser acts as this session. Open `/rooms/{room_id}#code=CODE` within 5 min.

    A hand-over ends when its participant leaves or is dismissed. A member has at most 20, and the one that
    expires first gives way to a new one.
    """
    return await call.write(operations.offer, call.secret, room_id, session_id)


@route("POST", "/hand-overs", errors=[410])
async def claim_hand_over(call: Call, key_hash: AsNewcomer, body: HandOverClaim) -> Login:
    """Use up a code. The bearer is a key that the browser made. Safe to repeat with that key."""
    return await call.write(operations.claim, call.secret, body.code)


@route("GET", "/hand-overs", routine=True)
async def list_hand_overs(call: Call, key_hash: AsNewcomer) -> list[Login]:
    """What this key has claimed in the last seven days: the latest login for each room."""
    return await call.read(operations.claimed_by, call.secret)


@route("DELETE", "/hand-overs")
async def end_hand_overs(call: Call, key_hash: AsNewcomer) -> Ok:
    """Give up all that this key has claimed."""
    await call.write(operations.end, key_hash)
    return OK
