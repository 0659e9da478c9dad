from collections.abc import Sequence

from relay.server.access.audit.operations import Action, Actor, record
from relay.server.access.invitations.schemas import Invite, InviteCreation, InvitePreview, Join, Joined
from relay.server.access.machines import operations as machines
from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import MODERATORS, check_room_not_suspended
from relay.server.access.rooms.lock import LockedRoom
from relay.server.access.tenants.operations import lock_tenant
from relay.server.platform.db.sql import NOW, Db, Row, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind
from relay.server.platform.secret_hash import digest
from relay.shared.errors import Code, FailedAttempt, Refusal

LIFETIME_MS = 7 * 24 * 3600 * 1000

# Invitations change only under their room's lock, so they need none of their own.
_CLASHING = Sql("SELECT * FROM invitations WHERE invite_id = :invite_id OR token_hash = :token_hash")
_INSERT = Sql("""
    INSERT INTO invitations (
        invite_id, room_id, token_hash, expires_at, max_uses, created_by, key_id, moderator
    ) VALUES (:invite_id, :room_id, :token_hash, :expires_at, :max_uses, :created_by, :key_id, :moderator)
    RETURNING *
""")
_REVOKE = Sql("""
    UPDATE invitations SET token_hash = NULL, revoked_at = relay_now()
    WHERE room_id = :room_id AND invite_id = :invite_id AND revoked_at IS NULL
""")
_REVOKE_OPEN = """
    UPDATE invitations SET token_hash = NULL, revoked_at = relay_now()
    WHERE room_id = :room_id AND token_hash IS NOT NULL AND uses < max_uses
"""
_REVOKE_MADE_BY = Sql(f"{_REVOKE_OPEN} AND created_by = :machine_id RETURNING invite_id")
_REVOKE_MADE_WITH = Sql(f"{_REVOKE_OPEN} AND key_id = ANY (:key_ids) RETURNING invite_id")
_ERASE_ROOM = Sql("""
    UPDATE invitations SET token_hash = NULL WHERE room_id = ANY (:ids) AND token_hash IS NOT NULL
""")
_EXPIRED = "SELECT invite_id FROM invitations WHERE token_hash IS NOT NULL AND expires_at <= relay_now()"
FIND_EXPIRED = queue.finder_of_any(Kind.ERASE_INVITATIONS, _EXPIRED)
_ERASE_EXPIRED = Sql(f"""
    UPDATE invitations SET token_hash = NULL WHERE invite_id = ANY (ARRAY(
        {_EXPIRED} LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED
    ))
""")
# Whoever stole a machine may have made invitations with it, so they are suspended with it.
_OPEN = Sql("""
    SELECT invitation.*, tenant_id, max_machines
    FROM invitations invitation JOIN rooms USING (room_id) JOIN tenants USING (tenant_id)
    WHERE invitation.token_hash = :token_hash AND invitation.expires_at > relay_now()
        AND NOT EXISTS (SELECT FROM machines WHERE machine_id = created_by AND suspended_at IS NOT NULL)
""")
_SEEN_BY = Sql(f"""
    SELECT room.name, member.machine_id IS NOT NULL AS is_member,
        machine.machine_id IN ({MODERATORS}) AS moderates,
        EXISTS (
            SELECT FROM redemptions WHERE invite_id = :invite_id AND machine_id = machine.machine_id
        ) AS used
    FROM rooms room
    LEFT JOIN machines machine ON machine.credential_hash = :credential
    LEFT JOIN members member ON member.room_id = room.room_id AND member.machine_id = machine.machine_id
    WHERE room.room_id = :room_id
""")
_REDEMPTIONS = Sql("SELECT request_id, machine_id FROM redemptions WHERE invite_id = :invite_id")
_REDEEM = Sql("""
    WITH used AS (UPDATE invitations SET uses = uses + 1 WHERE invite_id = :invite_id)
    INSERT INTO redemptions (invite_id, request_id, machine_id) VALUES (:invite_id, :request_id, :machine_id)
""")


def answer(row: Row) -> Invite:
    return {
        "invite_id": row["invite_id"],
        "room_id": row["room_id"],
        "expires_at": row["expires_at"],
        "max_uses": row["max_uses"],
        "uses": row["uses"],
        "revoked": row["revoked_at"] is not None,
    }


def link(origin: str | None, token: str) -> str:
    return f"{origin}/rooms/join#invite={token}"


async def create(
    db: Db, caller: Caller, room_id: str, request: InviteCreation, moderator: bool = False
) -> Invite:
    room = await rooms.lock_as_owner(db, caller, room_id)
    now = await NOW.value(db)
    if not now < request.expires_at <= now + LIFETIME_MS:
        raise Refusal(Code.INVALID_REQUEST, "An invitation must expire within 7 days from now.")
    wanted = {
        "invite_id": request.invite_id,
        "room_id": room_id,
        "token_hash": digest(request.token),
        "expires_at": request.expires_at,
        "max_uses": request.max_uses,
        "moderator": moderator,
    }
    await _ERASE_EXPIRED.run(db)
    if existing := await _CLASHING.row(db, **wanted):
        if any(existing[column] != value for column, value in wanted.items()):
            raise Refusal(Code.CONFLICT, "This invite_id or token was used for another invitation.")
        return answer(existing)
    maker = caller if isinstance(caller, Machine) else None
    made_by = {"created_by": maker and maker.machine_id, "key_id": maker and maker.key and maker.key.key_id}
    row = await _INSERT.one(db, **wanted, **made_by)
    del wanted["token_hash"]
    await record(db, caller, Action.INVITE_CREATE, room.tenant_id, **wanted)
    return answer(row)


async def revoke(db: Db, caller: Caller, room_id: str, invite_id: str) -> None:
    room = await rooms.lock_as_owner(db, caller, room_id)
    if await _REVOKE.run(db, room_id=room_id, invite_id=invite_id):
        await record(db, caller, Action.INVITE_REVOKE, room.tenant_id, room_id=room_id, invite_id=invite_id)


async def revoke_made_by(room: LockedRoom, by: Caller, machine_id: str) -> None:
    """A former owner that leaves the room must keep no way back in."""
    await _revoke_all(room, by, _REVOKE_MADE_BY, machine_id=machine_id)


async def revoke_made_with(room: LockedRoom, by: Actor, key_ids: Sequence[str]) -> None:
    await _revoke_all(room, by, _REVOKE_MADE_WITH, key_ids=key_ids)


async def _revoke_all(room: LockedRoom, by: Actor, statement: Sql, **maker: object) -> None:
    for row in await statement.rows(room.db, room_id=room.room_id, **maker):
        await record(
            room.db, by, Action.INVITE_REVOKE, room.tenant_id, room_id=room.room_id, invite_id=row[0]
        )


async def erase_all(db: Db, locked: Sequence[LockedRoom]) -> None:
    await _ERASE_ROOM.run(db, ids=[room.room_id for room in locked])


async def erase_expired(db: Db, job: Job) -> bool:
    return await _ERASE_EXPIRED.run(db) > 0


def _unavailable(why: str = "is unknown, has expired or was revoked") -> Refusal:
    return FailedAttempt(
        Code.INVITE_UNAVAILABLE, f"This invitation {why}. Ask the room's owner for a new one."
    )


def _has_left() -> Refusal:
    return Refusal(Code.FORBIDDEN, "This machine left the room or was removed. It needs a new invitation.")


async def find_open(db: Db, token: str) -> Row:
    invitation = await _OPEN.row(db, token_hash=digest(token))
    if invitation is None:
        raise _unavailable()
    return invitation


async def preview(db: Db, credential: bytes, invitation: Row) -> InvitePreview:
    """What the invitation would do for this credential, which need not be a machine's yet."""
    room_id = invitation["room_id"]
    seen = await _SEEN_BY.row(db, credential=credential, room_id=room_id, invite_id=invitation["invite_id"])
    if seen is None:
        raise _unavailable()
    if seen["used"] and not seen["is_member"]:
        raise _has_left()
    has_uses = invitation["uses"] < invitation["max_uses"]
    if not (has_uses or seen["is_member"]):
        raise _unavailable("is used up")
    promotes = invitation["moderator"] and has_uses and not (seen["moderates"] or seen["used"])
    return {
        "room_id": room_id,
        "room_name": seen["name"],
        "moderator": invitation["moderator"] and has_uses,
        "used_by_caller": seen["used"],
        "takes_a_use": promotes or not seen["is_member"],
    }


async def join(db: Db, credential: bytes, request: Join, found: Row) -> Joined:
    """`found` was read unlocked. A refusal rolls back, so it takes no use and leaves no machine behind."""
    try:
        tenant = None if found["max_machines"] is None else await lock_tenant(db, found["tenant_id"])
    except Refusal:
        raise _unavailable() from None
    known = await machines.lock(db, request.machine_id)
    room = await rooms.lock(db, found["room_id"])
    invitation = await find_open(db, request.invite_token)
    if room is None or invitation["invite_id"] != found["invite_id"]:
        raise _unavailable()
    details = await rooms.details(room)
    check_room_not_suspended(details.suspended)
    machine = known or await machines.create(
        db, room.tenant_id, request.machine_id, request.machine_name, credential
    )
    if machine.credential_hash != credential:
        raise Refusal(Code.FORBIDDEN, "This machine_id is taken, and this is not its credential.")
    machines.check_not_suspended(machine.suspended)
    await _admit(room, invitation, machine, request.request_id)
    if known is None and tenant is not None:
        await machines.check_machine_quota(db, tenant)
    return {"machine": machine.answer(), "room": details.answer()}


async def _admit(room: LockedRoom, invitation: Row, machine: Machine, request_id: str) -> None:
    ids = {"invite_id": invitation["invite_id"], "machine_id": machine.machine_id}
    redeemed = {row["request_id"]: row["machine_id"] for row in await _REDEMPTIONS.rows(room.db, **ids)}
    if redeemed.get(request_id, machine.machine_id) != machine.machine_id:
        raise Refusal(Code.CONFLICT, "Another machine has used this request_id.")
    is_member = await rooms.is_member(room.db, room.room_id, machine.machine_id)
    if not is_member and machine.machine_id in redeemed.values():
        raise _has_left()
    if request_id in redeemed:
        return
    if invitation["uses"] >= invitation["max_uses"]:
        raise _unavailable("is used up")
    if not is_member:
        await rooms.add_member(room, machine.machine_id)
    await _REDEEM.run(room.db, request_id=request_id, **ids)
    await record(room.db, machine, Action.MEMBER_JOIN, room.tenant_id, room_id=room.room_id, **ids)
    if invitation["moderator"]:
        await rooms.set_moderator(room, machine, machine.machine_id, True)
