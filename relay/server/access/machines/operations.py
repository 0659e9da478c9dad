from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from relay.server.access.audit.operations import Action, record
from relay.server.access.key_credential import Key, acts_as, key_of
from relay.server.access.machines.schemas import MachineAnswer
from relay.server.access.tenants.operations import Admin, check_quota
from relay.server.platform.db.sql import Db, Lookup, Row, Sql
from relay.shared.errors import Code, FailedAttempt, Refusal


@dataclass(frozen=True, slots=True)
class Machine:
    machine_id: str
    tenant_id: str
    name: str
    can_create_rooms: bool
    created_at: int
    suspended: bool
    credential_hash: bytes | None

    @property
    def actor(self) -> str:
        return f"machine:{self.machine_id}"

    @property
    def deleted(self) -> bool:
        return self.credential_hash is None

    @property
    def credential(self) -> bytes:
        return self.credential_hash or b""

    @property
    def key(self) -> Key | None:
        """If it is calling by one, and so only as that key's participant."""
        return key_of(self.credential_hash)

    def speaks_for(self, machine_id: str | None, session_id: str) -> bool:
        return machine_id == self.machine_id and acts_as(self.credential_hash, session_id)

    def actor_for(self, tenant_id: str, caller: "Caller") -> "Caller":
        """Another tenant's audit log shows its guest as acting, and nothing of the guest's own admin."""
        return caller if tenant_id == self.tenant_id else self

    def answer(self) -> MachineAnswer:
        return {
            "machine_id": self.machine_id,
            "name": self.name,
            "can_create_rooms": self.can_create_rooms,
            "created_at": self.created_at,
        }


@dataclass(frozen=True, slots=True)
class ByMachine:
    """For the audit log, where only the machine's id is at hand."""

    machine_id: str
    key: Key | None = None

    @property
    def actor(self) -> str:
        return f"machine:{self.machine_id}"


Caller = Admin | Machine

MACHINE_AND_HOME = "machines machine JOIN tenants home ON home.tenant_id = machine.tenant_id"
SUSPENDED = "(machine.suspended_at IS NOT NULL OR home.suspended_at IS NOT NULL)"

_SELECT = f"""
    SELECT machine.machine_id, machine.tenant_id, machine.name, machine.can_create_rooms, machine.created_at,
        {SUSPENDED}, machine.credential_hash
    FROM {MACHINE_AND_HOME}
"""
# A row that was looked up along with others has its ordinal after these.
_COLUMNS = len(fields(Machine))
_BY_CREDENTIAL = Lookup(f"{_SELECT} WHERE machine.credential_hash = :credential", credential="bytea")
_BY_ID = Sql(f"{_SELECT} WHERE machine.machine_id = :machine_id")
_LOCK = Sql("SELECT 1 FROM machines WHERE machine_id = :machine_id FOR NO KEY UPDATE")
_INSERT = Sql("""
    INSERT INTO machines (machine_id, tenant_id, name, credential_hash, can_create_rooms)
    VALUES (:machine_id, :tenant_id, :name, :credential, :can_create_rooms)
    RETURNING created_at
""")
_SAVE = Sql("""
    UPDATE machines SET tenant_id = :tenant_id, name = :name, can_create_rooms = :can_create_rooms
    WHERE machine_id = :machine_id
""")
_COUNT = Sql("SELECT count(*) FROM machines WHERE tenant_id = :tenant_id AND deleted_at IS NULL")
_SUSPEND = Sql("""
    UPDATE machines SET suspended_at = CASE WHEN :suspended THEN relay_now() END
    WHERE machine_id = :machine_id AND (suspended_at IS NOT NULL) <> :suspended
""")
_IS_SUSPENDED = Sql("SELECT suspended_at IS NOT NULL FROM machines WHERE machine_id = :machine_id")
_ERASED = "credential_hash = NULL, can_create_rooms = false, deleted_at = coalesce(deleted_at, relay_now())"
_ERASE = Sql(f"UPDATE machines SET {_ERASED} WHERE machine_id = :machine_id")
_ERASE_ALL = Sql(f"UPDATE machines SET {_ERASED}, name = 'Deleted machine' WHERE tenant_id = :tenant_id")


def noting_seen(machine_id: str) -> str:
    """A statement that writes at most once a minute. It skips a locked machine, as it may hold a room."""
    return f"""
        UPDATE machines SET seen_at = relay_now() WHERE machine_id = ANY (ARRAY(
            SELECT machine_id FROM machines WHERE machine_id = {machine_id} AND seen_at < relay_now() - 60000
            FOR NO KEY UPDATE SKIP LOCKED
        ))
    """


def unknown_credential() -> Refusal:
    return FailedAttempt(Code.UNAUTHORIZED, "This credential belongs to no machine. Register or join again.")


def check_not_suspended(suspended: bool) -> None:
    if suspended:
        raise Refusal(Code.FORBIDDEN, "This machine or its tenant is suspended. Ask the relay's admin.")


async def check_may_own(db: Db, machine: Machine) -> None:
    """Its tenant's suspension is no bar, since the operator may be setting that tenant's rooms right."""
    if machine.suspended and await _IS_SUSPENDED.value(db, machine_id=machine.machine_id):
        raise Refusal(Code.CONFLICT, "A room cannot go to a suspended machine. Resume it, or choose another.")


async def find_by_credentials(db: Db, credentials: Sequence[bytes]) -> list[Machine | None]:
    rows = await _BY_CREDENTIAL.rows(db, [{"credential": each} for each in credentials])
    return [Machine(*row[:_COLUMNS]) if row else None for row in rows]


async def find(db: Db, machine_id: str) -> Machine | None:
    """Deleted machines are found too."""
    row = await _BY_ID.row(db, machine_id=machine_id)
    return Machine(*row) if row else None


async def lock(db: Db, machine_id: str) -> Machine | None:
    """The lock protects the machine's set of rooms. It comes after a tenant's and before a room's."""
    return await find(db, machine_id) if await _LOCK.value(db, machine_id=machine_id) else None


def check_acts_for(caller: Caller, machine_id: str, machine: Machine | None) -> Machine:
    """A machine acts for itself, and an admin for its tenant's machines. Another tenant's looks missing."""
    if isinstance(caller, Admin):
        if machine is None or machine.deleted or not caller.sees(machine.tenant_id):
            raise Refusal(Code.NOT_FOUND, "No such machine.")
        return machine
    if caller.machine_id != machine_id:
        raise Refusal(Code.FORBIDDEN, "A machine may do this only for itself.")
    if machine is None or machine.deleted:
        raise unknown_credential()
    check_not_suspended(machine.suspended)
    return machine


async def lock_for(db: Db, caller: Caller, machine_id: str) -> Machine:
    return check_acts_for(caller, machine_id, await lock(db, machine_id))


async def create(
    db: Db, tenant_id: str, machine_id: str, name: str, credential: bytes, *, can_create_rooms: bool = False
) -> Machine:
    [holder] = await find_by_credentials(db, [credential])
    # With the same id it is a racing retry. The insert then fails, and the transaction runs again.
    if holder and holder.machine_id != machine_id:
        raise Refusal(Code.CONFLICT, "This credential already belongs to a machine with another id.")
    created_at = await _INSERT.value(
        db,
        machine_id=machine_id,
        tenant_id=tenant_id,
        name=name,
        credential=credential,
        can_create_rooms=can_create_rooms,
    )
    return Machine(machine_id, tenant_id, name, can_create_rooms, created_at, False, credential)


async def check_machine_quota(db: Db, tenant: Row) -> None:
    """Call it with the tenant locked and the new machine already written."""
    if tenant["max_machines"] is not None:
        check_quota("machines", tenant["max_machines"], await _COUNT.value(db, tenant_id=tenant["tenant_id"]))


async def save(db: Db, by: Caller, before: Machine, after: Machine) -> Machine:
    await _SAVE.run(
        db,
        machine_id=after.machine_id,
        tenant_id=after.tenant_id,
        name=after.name,
        can_create_rooms=after.can_create_rooms,
    )
    subject = {"machine_id": after.machine_id}
    if after.tenant_id != before.tenant_id:
        # The old tenant learns that the machine left, but not who took it.
        await record(db, after, Action.MACHINE_MOVE, before.tenant_id, **subject, machine_name=before.name)
        await record(db, by, Action.MACHINE_MOVE, after.tenant_id, **subject)
    if after.can_create_rooms != before.can_create_rooms:
        permission = after.can_create_rooms
        await record(db, by, Action.MACHINE_PERMIT, after.tenant_id, **subject, can_create_rooms=permission)
    return after


async def permit(db: Db, admin: Admin, machine_id: str, can_create_rooms: bool) -> Machine:
    machine = await lock_for(db, admin, machine_id)
    return await save(db, admin, machine, replace(machine, can_create_rooms=can_create_rooms))


async def rename(db: Db, caller: Machine, name: str) -> Machine:
    machine = await lock_for(db, caller, caller.machine_id)
    return await save(db, caller, machine, replace(machine, name=name))


async def set_suspended(db: Db, admin: Admin, machine: Machine, suspended: bool) -> None:
    if await _SUSPEND.run(db, machine_id=machine.machine_id, suspended=suspended):
        action = Action.MACHINE_SUSPEND if suspended else Action.MACHINE_RESUME
        await record(db, admin, action, machine.tenant_id, machine_id=machine.machine_id)


async def erase_all(db: Db, tenant_id: str) -> None:
    await _ERASE_ALL.run(db, tenant_id=tenant_id)


async def erase(db: Db, by: Caller, machine: Machine) -> None:
    await _ERASE.run(db, machine_id=machine.machine_id)
    await record(db, by, Action.MACHINE_DELETE, machine.tenant_id, machine_id=machine.machine_id)
