"""Revoking a key, signing out, and expiry."""

from relay.server.access.audit.operations import Action
from relay.server.access.keys import listing
from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.access.tenants.operations import SERVER
from relay.server.participants.end_keys import end
from relay.server.participants.presence import sessions_left
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind
from relay.shared.errors import Code, Refusal

_AT_ONCE = 50

_OWN = "room_id = :room_id AND key_id = :key_id"
_PASS_ON = Sql(f"""
    WITH heir AS MATERIALIZED (
        SELECT parent_key_id AS key_id FROM keys key WHERE {_OWN} AND code_hash IS NOT NULL
            AND moderator IS NOT false
            AND (SELECT person FROM sessions WHERE room_id = :room_id AND session_id = key.session_id)
    ), notices AS (
        UPDATE subscriptions SET key_id = (SELECT key_id FROM heir) WHERE {_OWN} AND EXISTS (SELECT FROM heir)
    ), invited AS (
        UPDATE invitations SET key_id = (SELECT key_id FROM heir) WHERE {_OWN} AND EXISTS (SELECT FROM heir)
    )
    UPDATE keys SET parent_key_id = (SELECT key_id FROM heir)
    WHERE parent_key_id = :key_id AND code_hash IS NOT NULL AND EXISTS (SELECT FROM heir)
""")
FIND_EXPIRED = queue.finder(
    Kind.EXPIRE_KEYS,
    """
    SELECT room_id AS subject, (SELECT tenant_id FROM rooms WHERE room_id = keys.room_id)
    FROM keys WHERE ends_at <= relay_now()
    """,
)
_EXPIRED = Sql(
    f"SELECT key_id FROM keys WHERE room_id = :room_id AND ends_at + 0 <= relay_now() LIMIT {_AT_ONCE}"
)


async def _pass_on(room: LockedRoom, key_id: str) -> None:
    """What a person set up on a device outlasts its peaceful end, and passes to whatever made that device."""
    await _PASS_ON.run(room.db, room_id=room.room_id, key_id=key_id)


async def revoke(db: Db, caller: Caller, room_id: str, key_id: str) -> None:
    room = await rooms.lock_for(db, caller, room_id)
    if isinstance(caller, Machine):
        found = await listing.in_reach(db, caller.credential, room_id)
    else:
        found = [each for each in [await listing.find(db, key_id)] if each and each["room_id"] == room_id]
    if all(each["key_id"] != key_id for each in found):
        raise Refusal(Code.NOT_FOUND, "No such key among yours in this room. It may have ended.")
    await sessions_left(room, await end(room, caller, [key_id]))


async def sign_out(db: Db, caller: Machine) -> None:
    assert caller.key
    room = await rooms.lock_for(db, caller, caller.key.room_id)
    await _pass_on(room, caller.key.key_id)
    await sessions_left(room, await end(room, caller, [caller.key.key_id]))


async def expire(db: Db, job: Job) -> bool:
    if (room := await rooms.lock(db, job.subject)) is None or room.deleted:
        return False
    key_ids = [row["key_id"] for row in await _EXPIRED.rows(db, room_id=room.room_id)]
    for key_id in key_ids:
        await _pass_on(room, key_id)
    await sessions_left(room, await end(room, SERVER, key_ids, Action.KEY_EXPIRE))
    return len(key_ids) == _AT_ONCE
