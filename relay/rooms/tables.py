from sqlalchemy import BigInteger, Column, Index, Table, Text, Uuid, text

from relay.db.tables import counter, created, metadata, reference

# Every publish updates its room's row. No index covers those columns and pages are left half empty,
# so the new version fits beside the old one.
rooms = Table(
    "rooms",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    reference("tenant_id", "tenants.tenant_id"),
    Column("name", Text, nullable=False),
    reference("owner_machine_id", "machines.machine_id"),
    created(),
    Column("deleted_at", BigInteger),
    counter("last_entry_id"),
    counter("entry_count"),
    # Unlike the count, it does not fall when entries are removed.
    counter("appended"),
    counter("stored_bytes"),
    Index("rooms_by_tenant", "tenant_id", "room_id"),
    Index("rooms_to_purge", "deleted_at", postgresql_where=text("deleted_at IS NOT NULL")),
    postgresql_with={"fillfactor": 50},
)

members = Table(
    "members",
    metadata,
    reference("room_id", "rooms.room_id", primary_key=True),
    reference("machine_id", "machines.machine_id", primary_key=True),
    created("joined_at"),
    Index("members_by_machine", "machine_id"),
)
