from sqlalchemy import BigInteger, Column, ForeignKeyConstraint, Index, LargeBinary, Table, Uuid

from relay.server.platform.db.tables import metadata

hand_overs = Table(
    "hand_overs",
    metadata,
    Column("code_hash", LargeBinary, primary_key=True),
    # Of the browser that has claimed it.
    Column("key_hash", LargeBinary),
    Column("room_id", Uuid, nullable=False),
    Column("machine_id", Uuid, nullable=False),
    Column("session_id", Uuid, nullable=False),
    # Only the code opens it, and after the claim only the key.
    Column("masked_credential", LargeBinary, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    ForeignKeyConstraint(
        ["room_id", "machine_id"], ["members.room_id", "members.machine_id"], ondelete="CASCADE"
    ),
    Index("hand_overs_by_key", "key_hash"),
    Index("hand_overs_by_member", "room_id", "machine_id", "expires_at"),
    Index("hand_overs_to_expire", "expires_at"),
)
