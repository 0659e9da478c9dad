from sqlalchemy import BigInteger, Column, ForeignKey, Identity, Index, Integer, Table, Text, Uuid, text

from relay.server.platform.db.tables import counter, created, flag, metadata

# A subscription is also the job that sends its notices, so they go one at a time and in order.
subscriptions = Table(
    "subscriptions",
    metadata,
    Column("subscription_id", Uuid, primary_key=True),
    Column("room_id", Uuid, ForeignKey("rooms.room_id", ondelete="CASCADE"), nullable=False),
    Column("tenant_id", Uuid, nullable=False),
    Column("machine_id", Uuid, nullable=False),
    Column("session_id", Uuid, nullable=False),
    # The key that made it, and that it ends with.
    Column("key_id", Uuid),
    # Both are secrets, which the relay must be able to use.
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("format", Text, nullable=False),
    flag("events"),
    flag("with_text"),
    Column("after_seconds", Integer, nullable=False),
    created(),
    # How many of `happenings` are its own. Whoever changes those holds this row's lock.
    counter("waiting"),
    Column("due_at", BigInteger),
    Column("lease", Uuid),
    # The last happening of the notice that is being sent, which every attempt repeats.
    Column("through", BigInteger),
    Column("attempted_at", BigInteger),
    Column("error", Text),
    counter("failures"),
    Column("failing_since", BigInteger),
    Column("off_at", BigInteger),
    Index("subscriptions_by_room", "room_id"),
    Index("subscriptions_due", "due_at", postgresql_where=text("due_at IS NOT NULL")),
)

# No text is kept here. It is read at each attempt, so a redaction is obeyed.
happenings = Table(
    "happenings",
    metadata,
    # With no foreign key, so that ending many subscriptions is quick. A job drops what they leave.
    Column("subscription_id", Uuid, primary_key=True),
    Column("position", BigInteger, Identity(), primary_key=True),
    Column("type", Text, nullable=False),
    Column("entry_id", BigInteger),
    created(),
)
