from sqlalchemy import BigInteger, CheckConstraint, Column, Index, Integer, Table, Text, Uuid, text

from relay.server.platform.db.tables import counter, created, flag, metadata, reference

# Postgres's stemmer may change with its major version: 15 makes "ad" of "added", and 18 makes "add".
STEMMER = "current_setting('server_version_num')::integer / 10000"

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
    counter("tallied"),
    counter("stored_bytes"),
    # How the room is moderated. These are here because every poll and publish reads this row anyway.
    Column("mode", Text, nullable=False, server_default="open"),
    Column("director", Uuid),
    Column("ping_budget", Integer),
    # While it is paused, the last entry that agents are given.
    Column("paused_after", BigInteger),
    # The thread that went past the ping budget, if that is why.
    Column("paused_by_thread", BigInteger),
    counter("resumed_after"),
    flag("has_rounds"),
    flag("has_tasks"),
    flag("has_subscriptions"),
    # See messages/entries/search_index.py. The next three are true of the entries up to this one.
    counter("indexed_through"),
    Column("stemmed_by", Integer, nullable=False, server_default=text(STEMMER)),
    counter("latest_entry_at"),
    # The most by which an entry's time is before that of an earlier entry.
    counter("clock_setback"),
    # See messages/entries/phrase_index.py.
    counter("paired_through"),
    CheckConstraint("(mode = 'directed') = (director IS NOT NULL)", name="director_if_directed"),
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
    flag("moderator"),
    Index("members_by_machine", "machine_id"),
)
