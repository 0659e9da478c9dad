from sqlalchemy import BigInteger, CheckConstraint, Column, Index, LargeBinary, Table, Text, Uuid, text

from relay.server.platform.db.tables import created, flag, metadata, reference

machines = Table(
    "machines",
    metadata,
    Column("machine_id", Uuid, primary_key=True),
    reference("tenant_id", "tenants.tenant_id"),
    Column("name", Text, nullable=False),
    Column("credential_hash", LargeBinary),
    flag("can_create_rooms"),
    created(),
    created("seen_at"),
    Column("suspended_at", BigInteger),
    # A deleted machine keeps its row, because its entries in other rooms name it.
    Column("deleted_at", BigInteger),
    CheckConstraint("(credential_hash IS NULL) = (deleted_at IS NOT NULL)", name="credential_until_deleted"),
    Index(
        "machines_by_credential",
        "credential_hash",
        unique=True,
        postgresql_where=text("credential_hash IS NOT NULL"),
    ),
    Index("machines_by_tenant", "tenant_id", "machine_id"),
)
