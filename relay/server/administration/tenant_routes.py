"""Tenants, their tokens and the audit log."""

from typing import Annotated

from fastapi import Query
from starlette.responses import StreamingResponse

from relay.server.access.tenants import operations as tenants
from relay.server.access.tenants import tokens
from relay.server.access.tenants.callers import AsAdmin, AsOperator
from relay.server.access.tenants.operations import Admin
from relay.server.access.tenants.schemas import TenantChange, TenantCreation
from relay.server.administration import audit_log, listings, retention, revoke_access, stolen_tokens
from relay.server.administration.export import export_tenant
from relay.server.administration.schemas import (
    AuditItem,
    AuditQuery,
    EndedAccess,
    Expiring,
    Identity,
    Made,
    MadeQuery,
    NamedQuery,
    Page,
    RetentionQuery,
    TenantCreated,
    TenantItem,
    TokenCreated,
    TokenCreation,
    TokenId,
    TokenItem,
    TokenRevocation,
)
from relay.server.platform.db.sql import Db
from relay.server.platform.http.answers import JsonLines
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Id, Ok

route = Router("/relay/v1/admin", "Tenants")


async def _tenant(db: Db, admin: Admin, tenant_id: str) -> TenantItem:
    tenant: TenantItem | None = await listings.TENANTS.find(db, admin, tenant_id)
    if tenant is None:
        raise tenants.no_such_tenant()
    return tenant


@route("GET", "/self")
async def identify_admin(call: Call, admin: AsAdmin) -> Identity:
    """Whose token this is."""
    return {"role": "tenant", "tenant_id": admin.tenant_id} if admin.tenant_id else {"role": "operator"}


@route("GET", "/tenants")
async def list_tenants(call: Call, admin: AsAdmin, query: Annotated[NamedQuery, Query()]) -> Page[TenantItem]:
    """Tenants with their usage and quotas. A tenant's admin sees only its own."""
    return await call.read(listings.TENANTS.page, admin, query)


@route("POST", "/tenants", errors=[409])
async def create_tenant(call: Call, operator: AsOperator, body: TenantCreation) -> TenantCreated:
    """Create a tenant with its first admin token. For the operator."""
    new = await tokens.mint()
    call.restart_deadline()

    async def create(db: Db) -> TenantItem:
        tenant_id = await tenants.create(db, operator, body)
        await tokens.store(db, operator, new, tenant_id, "first")
        return await _tenant(db, operator, tenant_id)

    tenant = await call.write(create)
    return {**tenant, "token_id": new.token_id, "token": new.token}


@route("GET", "/tenants/{tenant_id}", errors=[404])
async def get_tenant(call: Call, admin: AsAdmin, tenant_id: Id) -> TenantItem:
    """One tenant."""
    return await call.read(_tenant, admin, tenant_id)


@route("PATCH", "/tenants/{tenant_id}", errors=[404, 409])
async def change_tenant(call: Call, operator: AsOperator, tenant_id: Id, body: TenantChange) -> TenantItem:
    """Change a tenant's name, quotas or retention. For the operator."""
    await call.write(tenants.change, operator, tenant_id, body)
    return await call.read(_tenant, operator, tenant_id)


@route("GET", "/tenants/{tenant_id}/retention", errors=[404])
async def preview_retention(
    call: Call, admin: AsAdmin, tenant_id: Id, query: Annotated[RetentionQuery, Query()]
) -> Expiring:
    """What a retention of so many days would delete now. It changes nothing."""
    await call.read(_tenant, admin, tenant_id)
    threads, entries, rooms = await call.read(retention.count_older, tenant_id, query.days)
    return {"threads": threads, "entries": entries, "rooms": rooms}


@route("POST", "/tenants/{tenant_id}/suspend", errors=[404])
async def suspend_tenant(call: Call, operator: AsOperator, tenant_id: Id) -> TenantItem:
    """Refuse the tenant's tokens, machines and rooms with 403. Only subscriptions end. For the operator."""
    await call.write(revoke_access.suspend_tenant, operator, tenant_id)
    return await call.read(_tenant, operator, tenant_id)


@route("POST", "/tenants/{tenant_id}/resume", errors=[404])
async def resume_tenant(call: Call, operator: AsOperator, tenant_id: Id) -> TenantItem:
    """End a tenant's suspension. For the operator."""
    await call.write(tenants.set_suspended, operator, tenant_id, False)
    return await call.read(_tenant, operator, tenant_id)


@route("DELETE", "/tenants/{tenant_id}", errors=[404, 409])
async def delete_tenant(call: Call, operator: AsOperator, tenant_id: Id) -> Ok:
    """Delete a tenant with its tokens, machines, rooms and entries. For the operator."""
    await call.write(revoke_access.delete_tenant, operator, tenant_id)
    return OK


@route("GET", "/tenants/{tenant_id}/export", errors=[404], response_class=JsonLines)
async def export_whole_tenant(call: Call, admin: AsAdmin, tenant_id: Id) -> StreamingResponse:
    """All that a tenant holds but its secrets, one object a line. The last has the `type` `end`."""
    return JsonLines(export_tenant(call, await call.read(_tenant, admin, tenant_id)))


@route("GET", "/tokens")
async def list_tokens(call: Call, admin: AsAdmin, query: Annotated[NamedQuery, Query()]) -> Page[TokenItem]:
    """Issued admin tokens, revoked ones too."""
    return await call.read(listings.TOKENS.page, admin, query)


@route("POST", "/tokens", errors=[404])
async def create_token(call: Call, admin: AsAdmin, body: TokenCreation) -> TokenCreated:
    """Issue another admin token. The others keep working until they are revoked."""
    new = await tokens.mint(admin.tenant_id or "")
    call.restart_deadline()
    await call.write(tokens.store, admin, new, body.tenant_id or admin.tenant_id, body.name)
    item: TokenItem = await call.read(listings.TOKENS.find, admin, new.token_id)
    return {**item, "token": new.token}


@route("DELETE", "/tokens/{token_id}", errors=[404])
async def revoke_token(call: Call, admin: AsAdmin, token_id: TokenId) -> Ok:
    """Revoke an admin token. Machines that it registered keep working."""
    await call.write(tokens.revoke, admin, token_id)
    return OK


@route("GET", "/tokens/{token_id}/made", errors=[404])
async def list_made_by_token(
    call: Call, admin: AsAdmin, token_id: TokenId, query: Annotated[MadeQuery, Query()]
) -> Made:
    """What came of a token, at any remove, and whether it is the last of its reach."""
    configured = call.worker.settings.admin_token is not None
    return await call.read(stolen_tokens.made, admin, token_id, query.since, configured)


@route("POST", "/tokens/{token_id}/revoke", errors=[404, 409])
async def revoke_token_and_made(
    call: Call, admin: AsAdmin, token_id: TokenId, body: TokenRevocation
) -> EndedAccess:
    """Revoke an admin token, and end what it made. For one that is already revoked, it ends the rest."""
    return await stolen_tokens.revoke(call, admin, token_id, body)


@route("GET", "/audit", tag="Administration")
async def list_audit(call: Call, admin: AsAdmin, query: Annotated[AuditQuery, Query()]) -> Page[AuditItem]:
    """Every change of access, newest first."""
    return await call.read(audit_log.page, admin, query)
