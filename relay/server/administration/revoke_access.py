"""Ending access in one step: for a machine, or for a whole tenant."""

from relay.server.access.invitations import operations as invitations
from relay.server.access.machines import operations as machines
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import RoomLock
from relay.server.access.tenants import operations as tenants
from relay.server.access.tenants import tokens
from relay.server.access.tenants.operations import Admin
from relay.server.messages.outbox import unsubscribe
from relay.server.participants.gateways.membership import remove_from_locked_room
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Sql

_ITS_MACHINES = "machines.tenant_id = :tenant_id AND machines.deleted_at IS NULL"
_LOCK_MACHINES = Sql(f"SELECT FROM machines WHERE {_ITS_MACHINES} ORDER BY machine_id FOR NO KEY UPDATE")
_LOCK_ROOMS = RoomLock(
    f"room_id IN (SELECT room_id FROM members JOIN machines USING (machine_id) WHERE {_ITS_MACHINES})"
)
_VISITS = Sql(
    f"SELECT room_id, machine_id FROM members JOIN machines USING (machine_id) WHERE {_ITS_MACHINES}"
)


async def suspend_machine(db: Db, admin: Admin, machine_id: str, suspended: bool) -> None:
    machine = await machines.lock_for(db, admin, machine_id)
    # With its rooms locked, no write of the machine's can commit after this one does.
    for room in await rooms.lock_rooms_of(db, machine_id):
        hints.note(room.room_id, hints.EVERY)
        if suspended:
            await unsubscribe.end_of_member(room, machine.actor_for(room.tenant_id, admin), machine_id)
    await machines.set_suspended(db, admin, machine, suspended)


async def suspend_tenant(db: Db, operator: Admin, tenant_id: str) -> None:
    await tenants.set_suspended(db, operator, tenant_id, True)
    await unsubscribe.end_of_tenant(db, operator, tenant_id)


async def delete_tenant(db: Db, operator: Admin, tenant_id: str) -> None:
    """Its machines' entries in other tenants' rooms stay, as they do for any deleted machine."""
    await tenants.mark_deleted(db, operator, tenant_id)
    await tokens.revoke_all(db, operator, tenant_id)
    await _LOCK_MACHINES.rows(db, tenant_id=tenant_id)
    locked = await _LOCK_ROOMS.take(db, tenant_id=tenant_id)
    own = [room for room in locked if room.tenant_id == tenant_id]
    await rooms.mark_all_deleted(db, own)
    await invitations.erase_all(db, own)
    await unsubscribe.end_of_tenant(db, operator, tenant_id)
    for room_id, machine_id in await _VISITS.rows(db, tenant_id=tenant_id):
        if room := await rooms.lock(db, room_id):
            await remove_from_locked_room(room, operator, machine_id)
    await machines.erase_all(db, tenant_id)
