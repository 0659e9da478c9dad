from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text, Uuid, text

from relay.server.platform.db.tables import created, metadata, reference

tenants = Table(
    "tenants",
    metadata,
    Column("tenant_id", Uuid, primary_key=True),
    Column("name", Text, nullable=False),
    Column("max_machines", BigInteger),
    Column("max_rooms", BigInteger),
    Column("max_bytes", BigInteger),
    Column("retention_days", Integer),
    created(),
    Column("suspended_at", BigInteger),
    Column("deleted_at", BigInteger),
    Index("tenants_by_name", text("lower(name)"), unique=True, postgresql_where=text("deleted_at IS NULL")),
)

admin_tokens = Table(
    "admin_tokens",
    metadata,
    Column("token_id", Text, primary_key=True),
    # None for an operator token.
    reference("tenant_id", "tenants.tenant_id", nullable=True),
    Column("name", Text, nullable=False),
    # Argon2id. None once the token is revoked.
    Column("token_hash", Text),
    created(),
    Column("revoked_at", BigInteger),
)
