"""Recognising an admin token."""

import hmac
from typing import Annotated

from fastapi import Depends

from relay.errors import Code, Refusal
from relay.http.call import Call
from relay.tenants import tokens
from relay.tenants.operations import Admin

_OPERATOR = Admin("operator")


async def find_admin(call: Call, secret: str) -> Admin | None:
    configured = call.worker.settings.admin_token
    if configured and hmac.compare_digest(secret, configured.get_secret_value()):
        return _OPERATOR
    token_id = tokens.public_id(secret)
    token = await call.read(tokens.find, token_id) if token_id else None
    if token is None or not await tokens.matches(secret, token["token_hash"], call.address):
        return None
    if token["suspended"]:
        raise Refusal(Code.FORBIDDEN, "This token's tenant is suspended. Ask the relay's operator.")
    return Admin(f"token:{token_id}", token["tenant_id"])


async def as_admin(call: Call) -> Admin:
    admin = await find_admin(call, call.secret)
    if admin is None:
        raise Refusal(Code.FORBIDDEN, "This needs a valid admin token.")
    return admin


AsAdmin = Annotated[Admin, Depends(as_admin)]
