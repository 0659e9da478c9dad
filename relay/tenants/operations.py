from dataclasses import dataclass

from relay.db.sql import Db, Row, Sql
from relay.errors import Code, Refusal

DEFAULT_TENANT = "00000000-0000-4000-8000-000000000000"


@dataclass(frozen=True, slots=True)
class Admin:
    """The holder of an admin token: the operator, or one tenant's admin."""

    actor: str
    tenant_id: str | None = None

    def sees(self, tenant_id: str) -> bool:
        return self.tenant_id in (None, tenant_id)


# Whoever runs a command where the database is, and the relay's own housekeeping.
SERVER = Admin("server")

_LOCK = Sql("SELECT * FROM tenants WHERE tenant_id = :tenant_id AND deleted_at IS NULL FOR NO KEY UPDATE")


async def lock_tenant(db: Db, tenant_id: str) -> Row:
    """The lock protects the tenant's counts of machines and rooms. It comes before every other."""
    tenant = await _LOCK.row(db, tenant_id=tenant_id)
    if tenant is None:
        raise Refusal(Code.NOT_FOUND, "No such tenant.")
    return tenant


def check_quota(what: str, quota: int | None, needed: int) -> None:
    if quota is not None and needed > quota:
        message = (
            f"The tenant's quota of {what} ({quota}) is used up. Free some, or ask the relay's operator."
        )
        raise Refusal(Code.CAPACITY, message)
