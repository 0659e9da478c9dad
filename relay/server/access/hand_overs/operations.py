"""A machine asks for a code. One browser claims it with a key of its own, which then gives it the login.

The relay keeps the hashes of both, so the database alone does not give the credential.
"""

import hashlib
import secrets

from relay.server.access.hand_overs.schemas import HandOver, Login
from relay.server.access.machines.operations import MACHINE_AND_HOME, SUSPENDED
from relay.server.access.presence.access import OWN_SESSION, SESSION_ACCESS, check_own_session
from relay.server.access.rooms.access import CALLER, lock_as_member
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind
from relay.server.platform.secret_hash import digest
from relay.shared.errors import Code, FailedAttempt

CODE_MINUTES = 5
CLAIMED_DAYS = 7
PER_MEMBER = 20

_CALLER = Sql(f"SELECT {SESSION_ACCESS}, machine.machine_id FROM {OWN_SESSION} WHERE {CALLER}")
_MAKE_SPACE = Sql(f"""
    DELETE FROM hand_overs WHERE code_hash = ANY (ARRAY(
        SELECT code_hash FROM hand_overs WHERE room_id = :room_id AND machine_id = :machine_id
        ORDER BY expires_at DESC OFFSET {PER_MEMBER - 1}
    ))
""")
_INSERT = Sql(f"""
    INSERT INTO hand_overs (code_hash, room_id, machine_id, session_id, masked_credential, expires_at)
    VALUES (:code_hash, :room_id, :machine_id, :session_id, :masked, relay_now() + {CODE_MINUTES * 60_000})
    RETURNING expires_at
""")
# One whose participant has left or was dismissed lends nothing.
_USABLE = f"""
    SELECT lent.*, session.title FROM {MACHINE_AND_HOME}
    JOIN hand_overs lent ON lent.machine_id = machine.machine_id
    JOIN sessions session ON session.room_id = lent.room_id AND session.session_id = lent.session_id
        AND session.machine_id = lent.machine_id
    WHERE lent.expires_at > relay_now() AND NOT {SUSPENDED}
"""
_LOCK = Sql(f"{_USABLE} AND code_hash = :code_hash FOR NO KEY UPDATE OF lent")
_CLAIMED = Sql(f"{_USABLE} AND key_hash = :key_hash")
_CLAIM = Sql(f"""
    WITH replaced AS (DELETE FROM hand_overs WHERE key_hash = :key_hash AND room_id = :room_id)
    UPDATE hand_overs SET key_hash = :key_hash, masked_credential = :masked,
        expires_at = relay_now() + {CLAIMED_DAYS * 86_400_000}
    WHERE code_hash = :code_hash
""")
_END = Sql("DELETE FROM hand_overs WHERE key_hash = :key_hash")
_EXPIRED = "SELECT code_hash FROM hand_overs WHERE expires_at <= relay_now()"
FIND_EXPIRED = queue.finder_of_any(Kind.ERASE_HAND_OVERS, _EXPIRED)
_ERASE_EXPIRED = Sql(f"""
    DELETE FROM hand_overs WHERE code_hash = ANY (ARRAY({_EXPIRED} LIMIT 1000 FOR UPDATE SKIP LOCKED))
""")


def _mask(text: bytes, secret: str, code_hash: bytes) -> bytes:
    """Masking again undoes it. `code_hash` gives each row its own pad, though one key claims many."""
    pad = hashlib.shake_256(code_hash + secret.encode()).digest(len(text))
    return bytes(a ^ b for a, b in zip(text, pad, strict=True))


def _login(row: Row, secret: str) -> Login:
    return {
        "room_id": row["room_id"],
        "session_id": row["session_id"],
        "name": row["title"],
        "credential": _mask(row["masked_credential"], secret, row["code_hash"]).decode(),
    }


async def offer(db: Db, credential: str, room_id: str, session_id: str) -> HandOver:
    own = {"room_id": room_id, "session_id": session_id}
    await lock_as_member(db, digest(credential), room_id)
    machine_id = check_own_session(await _CALLER.row(db, credential=digest(credential), **own))["machine_id"]
    await _MAKE_SPACE.run(db, room_id=room_id, machine_id=machine_id)
    code = secrets.token_urlsafe(32)
    masked = _mask(credential.encode(), code, digest(code))
    expires_at = await _INSERT.value(db, code_hash=digest(code), machine_id=machine_id, masked=masked, **own)
    return {"code": code, "expires_at": expires_at}


async def claim(db: Db, key: str, code: str) -> Login:
    ids = {"code_hash": digest(code), "key_hash": digest(key)}
    row = await _LOCK.row(db, code_hash=ids["code_hash"])
    if row is None or row["key_hash"] not in (None, ids["key_hash"]):
        rule = f"This link is used or has expired: it works in one browser, within {CODE_MINUTES} minutes."
        raise FailedAttempt(Code.INVITE_UNAVAILABLE, f"{rule} Run relay watch --web for a new one.")
    if row["key_hash"]:
        return _login(row, key)
    login = _login(row, code)
    masked = _mask(login["credential"].encode(), key, row["code_hash"])
    await _CLAIM.run(db, **ids, room_id=row["room_id"], masked=masked)
    return login


async def claimed_by(db: Db, key: str) -> list[Login]:
    return [_login(row, key) for row in await _CLAIMED.rows(db, key_hash=digest(key))]


async def end(db: Db, key_hash: bytes) -> None:
    await _END.run(db, key_hash=key_hash)


async def erase_expired(db: Db, job: Job) -> bool:
    return await _ERASE_EXPIRED.run(db) > 0
