"""Whether a credential may use a room.

A statement selects `ACCESS` from `MEMBERSHIP` where `CALLER`, beside whatever it came for, and
`check_member` judges the row. So one round trip both authorises and reads.
"""

from collections.abc import Sequence

from relay.server.access.key_credential import key_of
from relay.server.access.machines.operations import (
    MACHINE_AND_HOME,
    SUSPENDED,
    check_not_suspended,
    unknown_credential,
)
from relay.server.access.rooms.lock import FreeRoomsLock, LockedRoom, RoomLock
from relay.server.platform.db.sql import Db, Row, Sql
from relay.shared.errors import Code, Refusal

# A deleted room has no members, so it needs no test of its own.
MEMBERSHIP = f"""
    {MACHINE_AND_HOME}
    LEFT JOIN members member ON member.machine_id = machine.machine_id AND member.room_id = :room_id
    LEFT JOIN rooms room ON room.room_id = member.room_id
    LEFT JOIN tenants host ON host.tenant_id = room.tenant_id
"""
CALLER = "machine.credential_hash = :credential"
# Why the caller may not use the room, or null. A statement that also writes can act on it.
ACCESS = f"""
    CASE WHEN {SUSPENDED} THEN 'suspended' WHEN room.room_id IS NULL THEN 'no member'
        WHEN host.suspended_at IS NOT NULL THEN 'room suspended' END AS barred
"""
# The machines that moderate `room`.
MODERATORS = """
    SELECT machine_id FROM members
    WHERE room_id = room.room_id AND (moderator OR machine_id = room.owner_machine_id)
"""

_MEMBER = Sql(f"SELECT {ACCESS}, machine.machine_id FROM {MEMBERSHIP} WHERE {CALLER}")

_IS_MEMBER = f"""
    EXISTS (
        SELECT FROM members member JOIN machines machine USING (machine_id)
        WHERE member.room_id = :room_id AND {CALLER}
    )
"""
_LOCK = RoomLock(f"room_id = :room_id AND {_IS_MEMBER}")

# The count is a filter on the room's row, so it is taken, with the tenant's lock, before the room's lock.
_LOCK_TO_STORE = RoomLock(f"""
    room_id = :room_id AND CASE WHEN {_IS_MEMBER} THEN (
        SELECT count(*) FROM (
            SELECT FROM tenants WHERE tenant_id = rooms.tenant_id AND max_bytes IS NOT NULL FOR NO KEY UPDATE
        ) under_quota
    ) >= 0 END
""")


def _free_to_store(condition: str) -> FreeRoomsLock:
    """The same locks, without waiting."""
    tenant = "tenants WHERE tenant_id = rooms.tenant_id"
    return FreeRoomsLock(
        f"""
        room_id = :room_id AND CASE WHEN {condition} THEN (SELECT max_bytes IS NULL FROM {tenant})
            OR EXISTS (SELECT FROM {tenant} FOR NO KEY UPDATE SKIP LOCKED) END
        """,
        credential="bytea",
        room_id="uuid",
    )


_LOCK_ANY_FREE = _free_to_store(_IS_MEMBER)
# A room with guests is held long only by itself, or one tenant's work elsewhere would hold up another's.
_LOCK_FREE_WITHOUT_GUESTS = _free_to_store(f"""
    {_IS_MEMBER} AND (
        SELECT bool_and(rooms.tenant_id = (SELECT tenant_id FROM machines WHERE machine_id = one.machine_id))
        FROM members one WHERE room_id = rooms.room_id
    )
""")


class AdminsReading(bytes):
    """In place of a credential, it lets code that reads for members read one room for its admin.

    It is empty, so it is no machine's, and only `require_member` lets it pass. No request can present one.
    """

    room_id: str

    def __new__(cls, room_id: str) -> "AdminsReading":
        reading = super().__new__(cls)
        reading.room_id = room_id
        return reading


def not_a_member() -> Refusal:
    return Refusal(Code.FORBIDDEN, "This machine is not a member of that room. Join with an invitation.")


def check_room_not_suspended(suspended: bool) -> None:
    if suspended:
        raise Refusal(Code.FORBIDDEN, "This room's tenant is suspended. Ask the relay's operator.")


def check_machine(row: Row | None) -> Row:
    if row is None:
        raise unknown_credential()
    check_not_suspended(row["suspended"])
    return row


def check_member(row: Row | None) -> Row:
    if row is None:
        raise unknown_credential()
    if barred := row["barred"]:
        check_not_suspended(barred == "suspended")
        check_room_not_suspended(barred == "room suspended")
        raise not_a_member()
    return row


async def _confirm_key(db: Db, credential: bytes, room_id: str) -> None:
    if key := key_of(credential):
        key.check_room(room_id)
        await key.confirm(db)


async def require_member(db: Db, credential: bytes, room_id: str) -> str:
    """Return the member's machine id. An admin has none."""
    if isinstance(credential, AdminsReading) and credential.room_id == room_id:
        return ""
    await _confirm_key(db, credential, room_id)
    row = check_member(await _MEMBER.row(db, credential=credential, room_id=room_id))
    return str(row["machine_id"])


async def lock_as_member(db: Db, credential: bytes, room_id: str, *, to_store: bool = False) -> LockedRoom:
    """Lock a room for one of its members; `to_store` first locks its tenant, if that has a byte quota.

    A statement that waited for a lock saw other rows as they were before the wait, so check the member
    again after this.
    """
    locked = await (_LOCK_TO_STORE if to_store else _LOCK).take(db, credential=credential, room_id=room_id)
    if not locked:
        await require_member(db, credential, room_id)
        raise not_a_member()
    await _confirm_key(db, credential, room_id)
    return locked[0]


async def lock_free_to_store(
    db: Db, callers: Sequence[tuple[bytes, str]], *, briefly: bool
) -> list[LockedRoom | None]:
    """For each credential and room, lock as `to_store` does, unless that would wait or be refused."""
    any_room = briefly or len({room_id for _, room_id in callers}) == 1
    lock = _LOCK_ANY_FREE if any_room else _LOCK_FREE_WITHOUT_GUESTS
    return await lock.take(
        db, [{"credential": credential, "room_id": room_id} for credential, room_id in callers]
    )
