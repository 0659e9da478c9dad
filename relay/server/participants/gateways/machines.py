"""Registering and deleting machines."""

from dataclasses import replace

from relay.server.access.audit.operations import Action, record
from relay.server.access.machines import operations as machines
from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.machines.schemas import MachineDeleted, MachineRegistration
from relay.server.access.rooms import operations as rooms
from relay.server.access.tenants.operations import DEFAULT_TENANT, Admin, lock_tenant
from relay.server.messages.entries.deliveries import has_history
from relay.server.participants.gateways.membership import delete_locked_room, remove_from_locked_room
from relay.server.platform.db.sql import Db
from relay.server.platform.secret_hash import digest
from relay.shared.errors import Code, Refusal


async def register(db: Db, admin: Admin, request: MachineRegistration) -> Machine:
    tenant = await lock_tenant(db, admin.tenant_id or DEFAULT_TENANT)
    credential, permission = digest(request.credential), request.can_create_rooms
    known = await machines.lock(db, request.machine_id)
    if known is None:
        machine = await machines.create(
            db, tenant["tenant_id"], request.machine_id, request.name, credential, can_create_rooms=permission
        )
        subject = {"machine_id": machine.machine_id, "can_create_rooms": permission}
        await record(db, admin, Action.MACHINE_REGISTER, machine.tenant_id, **subject)
    elif known.credential_hash != credential:
        raise Refusal(Code.CONFLICT, "This machine_id is taken by a machine with another credential.")
    else:
        tenant_id = admin.tenant_id or known.tenant_id
        if tenant_id != known.tenant_id:
            await _check_may_move(db, known)
        changed = replace(known, tenant_id=tenant_id, name=request.name, can_create_rooms=permission)
        machine = await machines.save(db, admin, known, changed)
    if known is None or known.tenant_id != machine.tenant_id:
        await machines.check_machine_quota(db, tenant)
    return machine


async def _check_may_move(db: Db, machine: Machine) -> None:
    joined = await rooms.rooms_of(db, machine.machine_id)
    if machine.suspended or any(room.owner_machine_id == machine.machine_id for room in joined):
        message = (
            "This machine belongs to another tenant, and cannot move while it owns a room or is suspended."
        )
        raise Refusal(Code.CONFLICT, message)


async def delete_machine(db: Db, caller: Caller, machine_id: str) -> MachineDeleted:
    machine = await machines.lock_for(db, caller, machine_id)
    deleted_rooms = 0
    for room in await rooms.lock_rooms_of(db, machine_id):
        if room.owner_machine_id == machine_id:
            await delete_locked_room(room, caller)
            deleted_rooms += 1
        else:
            await remove_from_locked_room(room, machine.actor_for(room.tenant_id, caller), machine_id)
    await machines.erase(db, caller, machine)
    retained = await has_history(db, machine_id)
    return {"machine_id": machine_id, "deleted_rooms": deleted_rooms, "retained_history": retained}
