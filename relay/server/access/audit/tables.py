from sqlalchemy import JSON, BigInteger, Column, Identity, Index, Table, Text, Uuid, text

from relay.server.platform.db.tables import created, metadata

# No foreign keys: the record outlives what it names.
audit_events = Table(
    "audit_events",
    metadata,
    Column("event_id", BigInteger, Identity(), primary_key=True),
    created(),
    Column("tenant_id", Uuid),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", JSON, nullable=False),
    Index("audit_events_by_tenant", "tenant_id", "event_id"),
    Index(
        "audit_events_naming_a_machine",
        "tenant_id",
        text("(subject ->> 'machine_id')"),
        "event_id",
        postgresql_where=text("subject ->> 'machine_name' IS NOT NULL"),
    ),
)
