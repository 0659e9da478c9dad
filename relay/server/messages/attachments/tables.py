from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    text,
)

from relay.server.platform.db.tables import flag, metadata

UNCLAIMED = "entry_id IS NULL"
# Always true. It keeps an index for the one statement that says so.
BY_MACHINE = "size >= 0"

# Whatever deletes an entry or a room only lets go of its files, and so stays small. The sweep erases them.
attachments = Table(
    "attachments",
    metadata,
    Column("attachment_id", Uuid, primary_key=True),
    # While it has a room, its size is part of that room's `stored_bytes`.
    Column("room_id", Uuid, ForeignKey("rooms.room_id", ondelete="SET NULL")),
    Column("entry_id", BigInteger),
    Column("position", Integer),
    # Its entry is the placeholder of a sealed answer.
    flag("sealed"),
    Column("machine_id", Uuid, nullable=False),
    Column("name", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    # These three are known once the last byte has come.
    Column("sha256", LargeBinary),
    Column("media_type", Text),
    flag("is_text"),
    # From then on it is swept whenever it has no entry. A claim sets it to 0.
    Column("sweep_at", BigInteger, nullable=False),
    ForeignKeyConstraint(
        ["room_id", "entry_id"], ["entries.room_id", "entries.entry_id"], ondelete="SET NULL (entry_id)"
    ),
    Index("attachments_by_entry", "room_id", "entry_id", "position"),
    Index("attachments_by_machine", "machine_id", postgresql_where=text(BY_MACHINE)),
    Index("attachments_to_sweep", "sweep_at", postgresql_where=text(UNCLAIMED)),
)

attachment_chunks = Table(
    "attachment_chunks",
    metadata,
    Column("attachment_id", Uuid, ForeignKey("attachments.attachment_id"), primary_key=True),
    # Where in the file it begins.
    Column("start", BigInteger, primary_key=True, autoincrement=False),
    Column("data", LargeBinary, nullable=False),
)
