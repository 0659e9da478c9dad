"""From a link or key that was found where it should not be, to its record and the end of what came of it."""

import re
from typing import cast

from relay.server.access.audit.origins import Trail, trace
from relay.server.access.invitations import operations as invitations
from relay.server.access.machines.operations import Caller
from relay.server.access.rooms import operations as rooms
from relay.server.access.tenants.operations import SERVER, Admin
from relay.server.administration import end_given_access, listings
from relay.server.administration.given_access import still_given
from relay.server.administration.schemas import (
    GivenAccess,
    InviteItem,
    KeyItem,
    Revocation,
    Revoked,
    TokenRevocation,
)
from relay.server.participants.keys.create import hash_of
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.requester import Requester
from relay.server.platform.secret_hash import digest
from relay.server.platform.shapes import SECRET_PATTERN
from relay.shared import keys
from relay.shared.errors import Code, Refusal
from relay.shared.pasted_links import invitations_in

_BY_TOKEN = Sql("SELECT invite_id FROM invitations WHERE token_hash = :token_hash")
_BY_SECRET = Sql("""
    SELECT key_id FROM keys WHERE key_hash = :key_hash
    UNION ALL SELECT key_id FROM keys WHERE code_hash = :code_hash
""")


def _token(pasted: str) -> str:
    if re.fullmatch(SECRET_PATTERN, pasted):
        return pasted
    tokens = {token for _, token, _ in invitations_in(pasted)}
    if len(tokens) != 1:
        message = "Give one whole invitation link, such as https://relay.example.com/rooms/join#invite=TOKEN."
        raise Refusal(Code.INVALID_REQUEST, message)
    return tokens.pop()


async def find(db: Db, admin: Admin, pasted: str) -> InviteItem:
    invite_id = await _BY_TOKEN.value(db, token_hash=digest(_token(pasted.strip())))
    invitation: InviteItem | None = invite_id and await listings.INVITES.find(db, admin, invite_id)
    if invitation is None:
        raise Refusal(
            Code.NOT_FOUND,
            "This link admits nobody to your rooms: it has expired, was revoked, is mistyped or is not "
            "yours. To see who used it before, look through its room's invitations.",
        )
    return invitation


async def find_key(db: Db, admin: Admin, pasted: str) -> KeyItem:
    """A device link that has been opened leads to its device's key."""
    if len(secrets := keys.secrets_in(pasted)) != 1:
        raise Refusal(
            Code.INVALID_REQUEST, "Give one key, which begins with 'relaykey.', or one device link."
        )
    secret = secrets.pop()
    key_id = await _BY_SECRET.value(db, key_hash=hash_of(secret), code_hash=digest(secret))
    key: KeyItem | None = key_id and await listings.KEYS.find(db, admin, key_id)
    if key is None:
        raise Refusal(
            Code.NOT_FOUND,
            "This opens none of your rooms: it has expired, was revoked or signed out, is mistyped or is not "
            "yours. To see what was done with it before, look through the audit log.",
        )
    return key


async def _its_room(db: Db, caller: Caller, room_id: str, invite_id: str, take_back: bool) -> rooms.Room:
    room = rooms.check_owner(caller, await rooms.find_for(db, caller, room_id))
    if take_back and not isinstance(caller, Admin):
        raise Refusal(
            Code.FORBIDDEN, "Only an admin can take a room from its owner. Revoke the rest, or ask an admin."
        )
    invitation = await listings.INVITES.find(db, SERVER, invite_id)
    if invitation is None or invitation["room_id"] != room_id:
        raise Refusal(Code.NOT_FOUND, "No such invitation in this room.")
    return room


async def made(db: Db, caller: Caller, room_id: str, invite_id: str, take_back: bool) -> GivenAccess:
    """Unless the room is to be taken back, its owner stays, and so does whatever that owner gave."""
    room = await _its_room(db, caller, room_id, invite_id, take_back)
    spared = None if take_back else f"machine:{room.owner_machine_id}"
    trail = await trace(db, Trail(spared, invites={invite_id}), room.tenant_id, room_id)
    given = await still_given(db, SERVER, trail)
    given["invites"] = [each for each in given["invites"] if each["invite_id"] != invite_id]

    def is_shown(machine_id: str) -> bool:
        """Only an admin may list another machine's subscriptions and keys."""
        return isinstance(caller, Admin) and (take_back or machine_id != room.owner_machine_id)

    given["subscriptions"] = [each for each in given["subscriptions"] if is_shown(each["machine_id"])]
    given["keys"] = [each for each in given["keys"] if is_shown(each["machine_id"])]
    return given


async def revoke(
    requester: Requester, caller: Caller, room_id: str, invite_id: str, request: Revocation
) -> Revoked:
    async def look(db: Db) -> GivenAccess:
        return await made(db, caller, room_id, invite_id, request.take_back)

    await requester.read(_its_room, caller, room_id, invite_id, request.take_back)
    await requester.write(invitations.revoke, caller, room_id, invite_id)
    if not (request.evict or request.take_back):
        return {"evicted": []}
    kinds = TokenRevocation(invites=True, rights=True, rooms=request.take_back)
    return cast(Revoked, {"evicted": [], **await end_given_access.end(requester, caller, look, kinds)})
