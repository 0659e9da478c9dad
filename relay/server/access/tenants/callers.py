"""Recognising an admin token."""

import hmac
from typing import Annotated

from fastapi import Depends

from relay.server.access.tenants import tokens
from relay.server.access.tenants.operations import Admin
from relay.server.platform.http.call import Call
from relay.shared.errors import Code, FailedAttempt, Refusal

_OPERATOR = Admin("operator")


async def _matches(call: Call, secret: str, token_hash: str) -> bool:
    """Wrong guesses at one token are refused before they cost another Argon2 check."""
    failures, key = call.worker.traffic.failures, (call.network, token_hash)
    if not tokens.is_remembered(token_hash):
        failures.check(key)
        # The time that Argon2 takes is not the database's.
        call.restart_deadline()
    if await tokens.matches(secret, token_hash, call.network):
        return True
    failures.take(key)
    return False


async def find_admin(call: Call, secret: str) -> Admin | None:
    configured = call.worker.settings.admin_token
    if configured and hmac.compare_digest(secret, configured.get_secret_value()):
        return _OPERATOR
    token_id = tokens.public_id(secret)
    token = await call.read(tokens.find, token_id) if token_id else None
    if token is None or not await _matches(call, secret, token["token_hash"]):
        return None
    if token["suspended"]:
        raise Refusal(Code.FORBIDDEN, "This token's tenant is suspended. Ask the relay's operator.")
    return Admin(f"token:{token_id}", token["tenant_id"])


async def as_admin(call: Call) -> Admin:
    admin = await find_admin(call, call.secret)
    if admin is None:
        raise FailedAttempt(Code.FORBIDDEN, "This needs a valid admin token.")
    call.lane = admin.tenant_id or admin.actor
    return admin


async def as_operator(call: Call) -> Admin:
    admin = await as_admin(call)
    if admin.tenant_id is not None:
        raise Refusal(Code.FORBIDDEN, "This needs the operator token, not a tenant's.")
    return admin


AsAdmin = Annotated[Admin, Depends(as_admin)]
AsOperator = Annotated[Admin, Depends(as_operator)]
