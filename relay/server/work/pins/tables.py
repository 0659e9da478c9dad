from sqlalchemy import BigInteger, Column, ForeignKeyConstraint, Table, Text, Uuid

from relay.server.platform.db.tables import created, metadata

# A few rows a room, which change under its lock. A pin goes when its thread does.
pins = Table(
    "pins",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("entry_id", BigInteger, primary_key=True, autoincrement=False),
    Column("thread_id", BigInteger, nullable=False),
    # Drawn under the lock, so a later pin's is greater.
    Column("pin_id", BigInteger, nullable=False),
    Column("pinned_by_session_id", Uuid, nullable=False),
    Column("pinned_by", Text, nullable=False),
    created("pinned_at"),
    ForeignKeyConstraint(
        ["room_id", "thread_id"], ["threads.room_id", "threads.thread_id"], ondelete="CASCADE"
    ),
)
