"""Revoking a token together with the access that it gave."""

from collections.abc import Iterator
from contextlib import contextmanager

from relay.actions import revoking_access
from relay.administration import listings
from relay.administration.schemas import EndedAccess, Made, TokenRevocation
from relay.audit.origins import made_by
from relay.db.sql import Db
from relay.errors import Code, Refusal
from relay.http.call import Call
from relay.tenants import tokens
from relay.tenants.operations import Admin


async def made(db: Db, admin: Admin, token_id: str, since: int, configured: bool) -> Made:
    """`configured` says that the server's settings hold an operator token, which no revocation ends."""
    token = await listings.TOKENS.find(db, admin, token_id)
    if token is None:
        raise tokens.no_such_token()
    # A token's replacement is often its child, and whoever cleans up must not be locked out by that.
    ids = await made_by(db, token_id, token.get("tenant_id"), since, spared=admin.token_id)
    children = [each for each in await listings.TOKENS.among(db, admin, ids) if "revoked_at" not in each]
    peers = set(await tokens.working(db, token.get("tenant_id")))
    at_stake = bool(peers) and ("tenant_id" in token or not configured)
    return {
        "tokens": children,
        "machines": [each for each in await listings.MACHINES.among(db, admin, ids) if not each["suspended"]],
        "invites": [
            each
            for each in await listings.INVITES.among(db, admin, ids)
            if each["state"] == "open" or any(use["removable"] for use in each["used_by"])
        ],
        "last": at_stake and peers <= {token_id},
        "last_with_tokens": at_stake and peers <= {token_id, *(each["token_id"] for each in children)},
    }


async def revoke(call: Call, admin: Admin, token_id: str, request: TokenRevocation) -> EndedAccess:
    """Each ending is a transaction of its own, so no lock is held for long, and a repeat does the rest."""

    async def remaining() -> Made:
        call.restart_deadline()
        return await call.read(made, admin, token_id, request.since, False)

    ended: EndedAccess = {"ok": True, "tokens": [], "machines": [], "invites": [], "evicted": []}
    await call.write(tokens.revoke, admin, token_id)
    found = await remaining()
    # Until it is revoked, each of them can make more.
    while request.tokens and found["tokens"]:
        for token in found["tokens"]:
            call.restart_deadline()
            await call.write(tokens.revoke, admin, token["token_id"])
            ended["tokens"].append(token["token_id"])
        found = await remaining()
    for invite in found["invites"] if request.invites else ():
        call.restart_deadline()
        with _unless_gone():
            ended["evicted"] += await call.write(
                revoking_access.revoke_invitation, admin, invite["room_id"], invite["invite_id"], True
            )
            ended["invites"].append(invite["invite_id"])
    for machine in found["machines"] if request.machines else ():
        call.restart_deadline()
        with _unless_gone():
            await call.write(revoking_access.suspend_machine, admin, machine["machine_id"], True)
            ended["machines"].append(machine["machine_id"])
    return ended


@contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code != Code.NOT_FOUND:
            raise
