"""Recognising a key. Each use keeps its name alive."""

from contextlib import suppress
from dataclasses import fields
from typing import Annotated

from fastapi import Depends

from relay.server.access.key_credential import IN_FORCE, MAY_MODERATE, Key, KeyCredential, unknown_key
from relay.server.access.machines.callers import as_machine
from relay.server.access.machines.operations import (
    MACHINE_AND_HOME,
    SUSPENDED,
    Machine,
    check_not_suspended,
)
from relay.server.access.presence import standing
from relay.server.access.rooms.access import lock_as_member
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Lookup, Sql
from relay.server.platform.http.call import Call
from relay.shared.errors import Code, Refusal
from relay.shared.headers import OWN_ID

_FIND = Lookup(
    f"""
    SELECT key_id, key.room_id, key.session_id, session.title, parent_key_id,
        key.moderator, stem, key.expires_at, code_hash IS NOT NULL, {MAY_MODERATE},
        session.person AND key.moderator IS NOT false,
        {standing.FRESH} AS fresh, used_at > relay_now() - 60000 AS noted,
        machine.credential_hash, machine.tenant_id, {SUSPENDED} AS suspended
    FROM {MACHINE_AND_HOME} JOIN sessions session ON session.machine_id = machine.machine_id
    JOIN keys key ON key.room_id = session.room_id AND key.session_id = session.session_id
    WHERE key_hash = :key_hash AND {IN_FORCE}
        AND (SELECT deleted_at IS NULL FROM rooms WHERE room_id = key.room_id)
    """,
    key_hash="bytea",
)
_NOTE_USE = Sql("""
    UPDATE keys SET used_at = relay_now()
    WHERE key_id = ANY (ARRAY(SELECT key_id FROM keys WHERE key_id = :key_id FOR NO KEY UPDATE SKIP LOCKED))
""")


async def _renew(db: Db, credential: KeyCredential) -> None:
    key = credential.key
    await standing.renew(await lock_as_member(db, credential, key.room_id), key.session_id)
    hints.note(key.room_id, hints.ROSTER)


async def recognise_key(call: Call) -> None:
    """From here on, the call has its machine's credential, narrowed to the key."""
    row = await call.read_together(_FIND.rows, {"key_hash": call.credential})
    if row is None:
        raise unknown_key()
    key, traffic = Key(*row[: len(fields(Key))]), call.worker.traffic
    credential = KeyCredential(row["credential_hash"], key)
    for each in (call.credential, row["credential_hash"]):
        traffic.recognise(each, row["tenant_id"])
    call.lane, call.credential, call.recheck = row["tenant_id"], credential, key.confirm
    # Or a machine could multiply its allowance by making keys.
    traffic.requests.take(credential)
    check_not_suspended(row["suspended"])
    path = call.scope["path_params"]
    for name, own in (("room_id", key.room_id), ("session_id", key.session_id)):
        if path.get(name) == OWN_ID:
            path[name] = own
    key.check_room(path.get("room_id", key.room_id))
    call.room_id = key.room_id
    if not row["fresh"]:
        await call.write(_renew, credential)
    if not row["noted"]:
        with suppress(Refusal):  # The request matters more.
            await call.write_statement(_NOTE_USE.run, key_id=key.key_id)


async def as_key(call: Call) -> Machine:
    machine = await as_machine(call)
    if machine.key is None:
        raise Refusal(Code.FORBIDDEN, "This needs a key, and not a machine's credential.")
    return machine


AsKey = Annotated[Machine, Depends(as_key)]
