from relay.server.access.invitations import operations
from relay.server.access.invitations.schemas import InviteCreated, InviteCreation, Join, Joined
from relay.server.access.machines.callers import AsAnyone, AsNewcomer
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Id, Ok

route = Router("/v1/rooms", "Invitations")


@route("POST", "/join", errors=[409, 410])
async def join_room(call: Call, credential: AsNewcomer, body: Join) -> Joined:
    """Redeem an invitation. A new machine keeps the credential that it presents. Safe to repeat."""
    invitation = await call.read(operations.find_open, body.invite_token)
    call.room_id = invitation["room_id"]
    return await call.write(operations.join, credential, body, invitation)


@route("POST", "/{room_id}/invites", errors=[404, 409])
async def create_invite(call: Call, caller: AsAnyone, room_id: Id, body: InviteCreation) -> InviteCreated:
    """Create an invitation from a token that the caller made. For the owner or an admin."""
    invite = await call.write(operations.create, caller, room_id, body)
    return {"invite": invite, "invite_url": operations.link(call.worker.settings.url, body.token)}


@route("DELETE", "/{room_id}/invites/{invite_id}", errors=[404])
async def revoke_invite(call: Call, caller: AsAnyone, room_id: Id, invite_id: Id) -> Ok:
    """Revoke an invitation. Those who used it stay. For the owner or an admin."""
    await call.write(operations.revoke, caller, room_id, invite_id)
    return OK
