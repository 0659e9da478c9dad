from relay.server.access.invitations import operations
from relay.server.access.invitations.schemas import InviteCreated, InviteCreation, Join, Joined
from relay.server.access.machines.callers import AsAnyone, AsNewcomer
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Id, Ok

route = Router("/v1/rooms", "Invitations")


@route("POST", "/join", errors=[409, 410])
async def join_room(call: Call, credential: AsNewcomer, body: Join) -> Joined:
    """Redeem an invitation. A new machine keeps the credential that it presents. Safe to repeat.

    The first of these that applies decides:

    1. The token is unknown, expired or revoked: 410.
    2. The machine id is known, and the credential is not its own: 403.
    3. The credential is known, and the machine id is new: 409 `conflict`.
    4. Another machine used this `request_id`: 409 `conflict`.
    5. The machine used this invitation (★ with any `request_id`), and then left or was removed: 403.
    6. The machine used this `request_id`: the earlier answer, and no use is spent.
    7. No use is left: 410.
    8. The room or the machine is at its limit: 409 `capacity`.
    9. Otherwise the machine is a member. One use is spent, even if it was a member already.

    A new machine is created only if the join succeeds. A known machine keeps its name.
    """
    invitation = await call.read(operations.find_open, body.invite_token)
    call.room_id = invitation["room_id"]
    return await call.write(operations.join, credential, body, invitation)


@route("POST", "/{room_id}/invites", errors=[404, 409])
async def create_invite(call: Call, caller: AsAnyone, room_id: Id, body: InviteCreation) -> InviteCreated:
    """Create an invitation from a token that the caller made. For the owner or an admin.

    A repeat returns the invitation with its current `uses`. It is 409 `conflict` if the id or token came
    with another body, ★ or the id was revoked or has expired.
    """
    invite = await call.write(operations.create, caller, room_id, body)
    return {"invite": invite, "invite_url": operations.link(call.worker.settings.url, body.token)}


@route("DELETE", "/{room_id}/invites/{invite_id}", errors=[404])
async def revoke_invite(call: Call, caller: AsAnyone, room_id: Id, invite_id: Id) -> Ok:
    """Revoke an invitation. Those who used it stay. For the owner or an admin.

    It succeeds even for an unknown id. The token's hash is erased, ★ and the record of who used it is kept.
    """
    await call.write(operations.revoke, caller, room_id, invite_id)
    return OK
