"""Ending keys, with all that was made with them."""

from collections.abc import Collection

from relay.server.access.audit.operations import Action, Actor, record
from relay.server.access.invitations import operations as invitations
from relay.server.access.presence import operations as presence
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.outbox import unsubscribe
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Sql

_MACHINE = "(SELECT machine_id FROM sessions WHERE room_id = :room_id AND session_id = keys.session_id)"
_DELETE = Sql(f"""
    WITH RECURSIVE family AS (
        SELECT unnest(CAST(:key_ids AS uuid[])) AS key_id
        UNION
        SELECT unnest(ARRAY(SELECT key_id FROM keys WHERE parent_key_id = family.key_id)) FROM family
    )
    DELETE FROM keys WHERE key_id = ANY (ARRAY(SELECT key_id FROM family))
    RETURNING key_id, session_id, stem, {_MACHINE} AS machine_id
""")
_KEYLESS = Sql("""
    SELECT ARRAY(
        SELECT DISTINCT named FROM unnest(CAST(:session_ids AS uuid[])) named
        WHERE (SELECT true FROM keys WHERE room_id = :room_id AND session_id = named LIMIT 1) IS NULL
    )
""")
_OF_SESSIONS = Sql("SELECT key_id FROM keys WHERE room_id = :room_id AND session_id = ANY (:session_ids)")
_OF_MACHINE = Sql(
    f"SELECT key_id, session_id FROM keys WHERE room_id = :room_id AND {_MACHINE} = :machine_id"
)


async def end(
    room: LockedRoom, by: Actor, key_ids: Collection[str], action: Action = Action.KEY_REVOKE
) -> list[str]:
    """A name that a key opened goes with its last key. Return those, for `presence.sessions_left`."""
    if not key_ids:
        return []
    ended = await _DELETE.rows(room.db, room_id=room.room_id, key_ids=[*key_ids])
    for row in ended:
        subject = {name: row[name] for name in ("key_id", "session_id", "machine_id")}
        await record(room.db, by, action, room.tenant_id, room_id=room.room_id, **subject)
    all_ids = [row["key_id"] for row in ended]
    await unsubscribe.end_of_keys(room, by, all_ids)
    await invitations.revoke_made_with(room, by, all_ids)
    hints.note(room.room_id, hints.EVERY)
    opened = [row["session_id"] for row in ended if row["stem"]]
    gone: list[str] = await _KEYLESS.value(room.db, room_id=room.room_id, session_ids=opened)
    await presence.drop(room, gone)
    return gone


async def of_sessions(room: LockedRoom, by: Actor, session_ids: Collection[str]) -> list[str]:
    """Call it before they are dropped, which takes their keys unrecorded."""
    if not session_ids:
        return []
    rows = await _OF_SESSIONS.rows(room.db, room_id=room.room_id, session_ids=[*session_ids])
    return await end(room, by, [row["key_id"] for row in rows])


async def of_machine(
    room: LockedRoom, by: Actor, machine_id: str, session_id: str | None = None
) -> list[str]:
    """The same for all of its participants, or for one if that is its own."""
    rows = await _OF_MACHINE.rows(room.db, room_id=room.room_id, machine_id=machine_id)
    return await end(room, by, [row["key_id"] for row in rows if session_id in (None, row["session_id"])])
