"""What is shown of a key, and to whom."""

from typing import cast

from relay.server.access.key_credential import IN_FORCE, MAY_MODERATE, key_of, unknown_key
from relay.server.access.keys.schemas import ListedKey
from relay.server.access.rooms.access import MODERATORS, require_member
from relay.server.platform.db.sql import Db, Sql, without_nulls

COLUMNS = f"""
    key_id, key.room_id, room.name AS room_name, key.session_id, session.title AS name, session.machine_id,
    (SELECT name FROM machines WHERE machine_id = session.machine_id) AS machine_name, label,
    code_hash IS NOT NULL AS device, key_hash IS NULL AS pending, session.person,
    {MAY_MODERATE} AND session.machine_id IN ({MODERATORS}) AS moderates,
    {MAY_MODERATE} AND session.machine_id = room.owner_machine_id AS owns,
    parent_key_id, key.created_at, key.ends_at AS expires_at, used_at
"""
SOURCE = f"""
    keys key,
    LATERAL (
        SELECT * FROM sessions WHERE room_id = key.room_id AND session_id = key.session_id LIMIT 1
    ) session,
    LATERAL (SELECT * FROM rooms WHERE room_id = key.room_id LIMIT 1) room
    WHERE {IN_FORCE} AND room.deleted_at IS NULL
"""

_ONE = Sql(f"SELECT {COLUMNS} FROM {SOURCE} AND key_id = :key_id")
_OF_MACHINE = Sql(f"""
    SELECT {COLUMNS} FROM {SOURCE} AND key.room_id = :room_id AND session.machine_id = :machine_id
""")


async def find(db: Db, key_id: str) -> ListedKey | None:
    row = await _ONE.row(db, key_id=key_id)
    return cast(ListedKey, without_nulls(row)) if row else None


async def get(db: Db, key_id: str) -> ListedKey:
    if (found := await find(db, key_id)) is None:
        raise unknown_key()
    return found


async def in_reach(db: Db, credential: bytes, room_id: str) -> list[ListedKey]:
    """A machine's are all its own. A key's are itself, or all of its person's, and what those made."""
    machine_id = await require_member(db, credential, room_id)
    rows = await _OF_MACHINE.rows(db, room_id=room_id, machine_id=machine_id)
    found = [cast(ListedKey, without_nulls(row)) for row in rows]
    found.sort(key=lambda each: (each["created_at"], each["key_id"]))
    if (key := key_of(credential)) is None:
        return found
    reached = {key.key_id}
    if key.held_by_person:
        reached |= {each["key_id"] for each in found if each["session_id"] == key.session_id}
    while more := {each["key_id"] for each in found if each.get("parent_key_id") in reached} - reached:
        reached |= more
    return [each for each in found if each["key_id"] in reached]
