from dataclasses import dataclass
from uuid import uuid4

from relay.server.access.audit.operations import Action, record
from relay.server.access.tenants.schemas import TenantChange, TenantCreation
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Row, Sql
from relay.shared.errors import Code, Refusal
from relay.shared.names import name_key

DEFAULT_TENANT = "00000000-0000-4000-8000-000000000000"


@dataclass(frozen=True, slots=True)
class Admin:
    """The holder of an admin token: the operator, or one tenant's admin."""

    actor: str
    tenant_id: str | None = None

    @property
    def token_id(self) -> str | None:
        return self.actor.removeprefix("token:") if self.actor.startswith("token:") else None

    def sees(self, tenant_id: str | None) -> bool:
        return self.tenant_id in (None, tenant_id)


# Whoever runs a command where the database is, and the relay's own housekeeping.
SERVER = Admin("server")

_LOCK = Sql("SELECT * FROM tenants WHERE tenant_id = :tenant_id AND deleted_at IS NULL FOR NO KEY UPDATE")
_OTHER_NAMES = Sql("SELECT name FROM tenants WHERE deleted_at IS NULL AND tenant_id <> :tenant_id")
_INSERT = Sql("""
    INSERT INTO tenants (tenant_id, name, max_machines, max_rooms, max_bytes, retention_days)
    VALUES (:tenant_id, :name, :max_machines, :max_rooms, :max_bytes, :retention_days)
""")
_SAVE = Sql("""
    UPDATE tenants SET name = :name, max_machines = :max_machines, max_rooms = :max_rooms,
        max_bytes = :max_bytes, retention_days = :retention_days
    WHERE tenant_id = :tenant_id
""")
_SUSPEND = Sql("""
    UPDATE tenants SET suspended_at = CASE WHEN :suspended THEN relay_now() END
    WHERE tenant_id = :tenant_id AND (suspended_at IS NOT NULL) <> :suspended
""")
_MARK_DELETED = Sql("UPDATE tenants SET deleted_at = relay_now() WHERE tenant_id = :tenant_id")


def no_such_tenant() -> Refusal:
    return Refusal(Code.NOT_FOUND, "No such tenant.")


async def lock_tenant(db: Db, tenant_id: str) -> Row:
    """The lock protects the tenant's counts of machines and rooms. It comes before every other."""
    tenant = await _LOCK.row(db, tenant_id=tenant_id)
    if tenant is None:
        raise no_such_tenant()
    return tenant


def check_quota(what: str, quota: int | None, needed: int) -> None:
    if quota is not None and needed > quota:
        message = (
            f"The tenant's quota of {what} ({quota}) is used up. Free some, or ask the relay's operator."
        )
        raise Refusal(Code.CAPACITY, message)


async def _check_name(db: Db, tenant_id: str, name: str) -> None:
    # Under the C locale, Postgres knows the case of ASCII alone.
    if name_key(name) in {name_key(row[0]) for row in await _OTHER_NAMES.rows(db, tenant_id=tenant_id)}:
        raise Refusal(Code.CONFLICT, "Another tenant has this name.")


async def create(db: Db, operator: Admin, request: TenantCreation) -> str:
    tenant_id = str(uuid4())
    await _check_name(db, tenant_id, request.name)
    await _INSERT.run(db, tenant_id=tenant_id, **vars(request))
    await record(db, operator, Action.TENANT_CREATE, tenant_id, **request.model_dump(exclude_none=True))
    return tenant_id


async def change(db: Db, operator: Admin, tenant_id: str, request: TenantChange) -> None:
    tenant = await lock_tenant(db, tenant_id)
    changes = {
        key: value for key, value in request if key in request.model_fields_set and tenant[key] != value
    }
    if "name" in changes:
        await _check_name(db, tenant_id, changes["name"])
    if changes:
        await _SAVE.run(db, **{**dict(tenant), **changes})
        await record(db, operator, Action.TENANT_CHANGE, tenant_id, **changes)


async def set_suspended(db: Db, operator: Admin, tenant_id: str, suspended: bool) -> None:
    await lock_tenant(db, tenant_id)
    if await _SUSPEND.run(db, tenant_id=tenant_id, suspended=suspended):
        # Its machines may be guests anywhere.
        hints.note(hints.EVERY, hints.EVERY)
        await record(db, operator, Action.TENANT_SUSPEND if suspended else Action.TENANT_RESUME, tenant_id)


async def mark_deleted(db: Db, operator: Admin, tenant_id: str) -> None:
    """The row stays for the audit log and for its deleted machines, and its name is free again."""
    await lock_tenant(db, tenant_id)
    if tenant_id == DEFAULT_TENANT:
        raise Refusal(
            Code.CONFLICT, "The operator token registers machines in this tenant. Suspend it instead."
        )
    await _MARK_DELETED.run(db, tenant_id=tenant_id)
    await record(db, operator, Action.TENANT_DELETE, tenant_id)
