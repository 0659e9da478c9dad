"""Issued admin tokens: `cra_`, a public id, `_` and 256 random bits, stored as Argon2id."""

import asyncio
import hmac
import re
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from relay.server.access.audit.operations import Action, record
from relay.server.access.tenants.operations import SERVER, Admin, lock_tenant, no_such_tenant
from relay.server.platform.db.gate import Gate
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.secret_hash import digest
from relay.shared.errors import Code, Refusal

TOKEN_ID_PATTERN = "[0-9a-f]{12}"
_TOKEN = re.compile(f"cra_({TOKEN_ID_PATTERN})_.{{43}}")

# Argon2 takes about 130 ms and 64 MiB, so checks and hashes run off the event loop, two at a time.
_hasher = PasswordHasher()
_threads = ThreadPoolExecutor(2, thread_name_prefix="argon2")
_turns = Gate(2, patience=1.5)

# The digest of the token that matched each stored hash. The hash is read anew for every request,
# so a revocation holds at once.
_matched: dict[str, bytes] = {}

_WORKING_TOKEN = """
    SELECT token.token_id, token.tenant_id, token.token_hash, tenant.suspended_at IS NOT NULL AS suspended
    FROM admin_tokens token LEFT JOIN tenants tenant USING (tenant_id)
    WHERE token.token_id = :token_id AND token.revoked_at IS NULL
"""
_FIND = Sql(_WORKING_TOKEN)
_HOLD = Sql(f"{_WORKING_TOKEN} FOR SHARE OF token")
_STORE = Sql("""
    INSERT INTO admin_tokens (token_id, tenant_id, name, token_hash)
    VALUES (:token_id, :tenant_id, :name, :token_hash)
""")
_TENANT_OF = Sql("SELECT tenant_id FROM admin_tokens WHERE token_id = :token_id")
_REVOKE = Sql("""
    UPDATE admin_tokens SET token_hash = NULL, revoked_at = relay_now()
    WHERE token_id = :token_id AND revoked_at IS NULL
""")
_WORKING = Sql("""
    SELECT token_id FROM admin_tokens WHERE tenant_id IS NOT DISTINCT FROM :tenant_id AND revoked_at IS NULL
""")
_LOCK_OPERATOR_TOKENS = Sql("SELECT pg_advisory_xact_lock(hashtext('council-relay first token'))")
_ANY_OPERATOR_TOKEN = Sql("SELECT EXISTS (SELECT FROM admin_tokens WHERE tenant_id IS NULL)")


@dataclass(frozen=True, slots=True)
class NewToken:
    token_id: str
    token: str = field(repr=False)
    token_hash: str = field(repr=False)


async def mint(lane: str = "") -> NewToken:
    """Make a token before the transaction that stores it, which then holds no lock while it is hashed."""
    token_id = secrets.token_hex(6)
    token = f"cra_{token_id}_{secrets.token_urlsafe(32)}"
    await _turns.enter(lane)
    try:
        token_hash = await asyncio.get_running_loop().run_in_executor(_threads, _hasher.hash, token)
    finally:
        _turns.leave(lane)
    return NewToken(token_id, token, token_hash)


async def store(db: Db, by: Admin, new: NewToken, tenant_id: str | None, name: str) -> None:
    if not by.sees(tenant_id):
        raise no_such_tenant()
    if tenant_id is None:
        await _LOCK_OPERATOR_TOKENS.value(db)
    else:
        await lock_tenant(db, tenant_id)
    # Hashing the new token took a while. A thief must not outlast the revocation of the one it stole.
    if by.token_id is not None:
        issuer = await _HOLD.row(db, token_id=by.token_id)
        if issuer is None or issuer["suspended"]:
            raise Refusal(Code.FORBIDDEN, "This admin token has just been revoked or suspended.")
    await _STORE.run(db, token_id=new.token_id, tenant_id=tenant_id, name=name, token_hash=new.token_hash)
    await record(db, by, Action.TOKEN_CREATE, tenant_id, token_id=new.token_id, name=name)


def no_such_token() -> Refusal:
    return Refusal(Code.NOT_FOUND, "No such token.")


async def revoke(db: Db, by: Admin, token_id: str) -> None:
    token = await _TENANT_OF.row(db, token_id=token_id)
    if token is None or not by.sees(token["tenant_id"]):
        raise no_such_token()
    if await _REVOKE.run(db, token_id=token_id):
        await record(db, by, Action.TOKEN_REVOKE, token["tenant_id"], token_id=token_id)


async def working(db: Db, tenant_id: str | None) -> list[str]:
    return [row["token_id"] for row in await _WORKING.rows(db, tenant_id=tenant_id)]


async def revoke_all(db: Db, by: Admin, tenant_id: str | None) -> None:
    for token_id in await working(db, tenant_id):
        await revoke(db, by, token_id)


async def recover(db: Db, save: Callable[[str], None]) -> str:
    """Replace every issued operator token with a new one. It counts only once `save` has kept it."""
    new = await mint()
    async with db.transaction():
        await _LOCK_OPERATOR_TOKENS.value(db)
        await revoke_all(db, SERVER, None)
        await store(db, SERVER, new, None, "recovered")
        save(new.token)
    return new.token


async def issue_first(db: Db, save: Callable[[str], None]) -> str | None:
    """Issue an operator token unless one was ever issued. It counts only once `save` has kept it."""
    async with db.transaction():
        await _LOCK_OPERATOR_TOKENS.value(db)
        if await _ANY_OPERATOR_TOKEN.value(db):
            return None
        new = await mint()
        await store(db, SERVER, new, None, "first")
        save(new.token)
    return new.token


def public_id(secret: str) -> str | None:
    shape = _TOKEN.fullmatch(secret)
    return shape[1] if shape else None


async def find(db: Db, token_id: str) -> Row | None:
    return await _FIND.row(db, token_id=token_id)


def is_remembered(token_hash: str) -> bool:
    return token_hash in _matched


async def matches(secret: str, token_hash: str, lane: str) -> bool:
    if token_hash not in _matched:
        await _turns.enter(lane)
        try:
            if token_hash not in _matched:
                await asyncio.get_running_loop().run_in_executor(_threads, _hasher.verify, token_hash, secret)
                _matched[token_hash] = digest(secret)
        except VerificationError:
            return False
        finally:
            _turns.leave(lane)
    return hmac.compare_digest(_matched[token_hash], digest(secret))
