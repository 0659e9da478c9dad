from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    LargeBinary,
    Table,
    Text,
    Uuid,
    text,
)

from relay.server.platform.db.tables import created, metadata

# A device link is a key that has no secret yet. The room's lock covers every column but `used_at`.
keys = Table(
    "keys",
    metadata,
    Column("key_id", Uuid, primary_key=True),
    Column("room_id", Uuid, nullable=False),
    Column("session_id", Uuid, nullable=False),
    Column("key_hash", LargeBinary),
    # Of a device's link. It stays, so that the exchange can be repeated and a leaked link be traced.
    Column("code_hash", LargeBinary),
    Column("parent_key_id", Uuid, ForeignKey("keys.key_id", ondelete="CASCADE")),
    Column("label", Text),
    # Whether it has its machine's role in the room. If None, it has while its participant is a person.
    Column("moderator", Boolean),
    # If its participant was made by a key: the name that all such names of that key begin with.
    Column("stem", Text),
    created(),
    Column("used_at", BigInteger),
    Column("expires_at", BigInteger),
    # The same, but sooner for a link that has not been opened.
    Column("ends_at", BigInteger),
    ForeignKeyConstraint(
        ["room_id", "session_id"], ["sessions.room_id", "sessions.session_id"], ondelete="CASCADE"
    ),
    CheckConstraint("key_hash IS NOT NULL OR code_hash IS NOT NULL", name="key_or_link"),
    Index("keys_by_hash", "key_hash", unique=True),
    Index("keys_by_code", "code_hash"),
    Index("keys_by_parent", "parent_key_id"),
    Index("keys_by_session", "room_id", "session_id"),
    Index("keys_to_expire", "ends_at", postgresql_where=text("ends_at IS NOT NULL")),
)

# Only a server of the release before writes here, while it shares the database.
hand_overs = Table(
    "hand_overs",
    metadata,
    Column("code_hash", LargeBinary, primary_key=True),
    Column("key_hash", LargeBinary),
    Column("room_id", Uuid, nullable=False),
    Column("machine_id", Uuid, nullable=False),
    Column("session_id", Uuid, nullable=False),
    Column("masked_credential", LargeBinary, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    ForeignKeyConstraint(
        ["room_id", "machine_id"], ["members.room_id", "members.machine_id"], ondelete="CASCADE"
    ),
    Index("hand_overs_by_key", "key_hash"),
    Index("hand_overs_by_member", "room_id", "machine_id", "expires_at"),
    Index("hand_overs_to_expire", "expires_at"),
)
