"""Revoking a token together with the access that it gave."""

from typing import cast

from relay.server.access.audit.origins import Trail, trace
from relay.server.access.tenants import tokens
from relay.server.access.tenants.operations import Admin
from relay.server.administration import end_given_access, listings
from relay.server.administration.given_access import still_given
from relay.server.administration.schemas import EndedAccess, Made, TokenRevocation
from relay.server.platform.db.sql import Db
from relay.server.platform.requester import Requester


async def made(db: Db, admin: Admin, token_id: str, since: int, configured: bool) -> Made:
    """`configured` says that the server's settings hold an operator token, which no revocation ends."""
    token = await listings.TOKENS.find(db, admin, token_id)
    if token is None:
        raise tokens.no_such_token()
    # A token's replacement is often its child. A token that revokes itself has nothing to be spared for.
    spared = None if admin.token_id == token_id else admin.actor
    trail = await trace(db, Trail(spared, since, tokens={token_id}), token.get("tenant_id"))
    given = await still_given(db, admin, trail)
    issued = await listings.TOKENS.among(db, admin, trail.tokens - {token_id})
    children = [each for each in issued if "revoked_at" not in each]
    # Removing members cannot touch an owner, so one that it let in is cut off with its machines.
    owned = (trail.rooms[each["room_id"]] for each in given["rooms"])
    owners = {room.owner for room in owned if room.owner and room.owner in room.admitted}
    machines = await listings.MACHINES.among(db, admin, trail.machines | owners)
    peers = set(await tokens.working(db, token.get("tenant_id")))
    at_stake = bool(peers) and ("tenant_id" in token or not configured)
    return {
        "tokens": children,
        "machines": [each for each in machines if not each["suspended"]],
        **given,
        "last": at_stake and peers <= {token_id},
        "last_with_tokens": at_stake and peers <= {token_id, *(each["token_id"] for each in children)},
    }


async def revoke(requester: Requester, admin: Admin, token_id: str, request: TokenRevocation) -> EndedAccess:
    await requester.write(tokens.revoke, admin, token_id)
    ended = await end_given_access.end(
        requester, admin, lambda db: made(db, admin, token_id, request.since, False), request
    )
    return cast(
        EndedAccess, {"ok": True, "tokens": [], "machines": [], "invites": [], "evicted": [], **ended}
    )
