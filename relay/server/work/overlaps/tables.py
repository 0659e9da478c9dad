from sqlalchemy import ARRAY, BigInteger, Column, ForeignKey, Index, Table, Text, Uuid, text

from relay.server.platform.db.tables import metadata

# What one participant has changed in one checkout. It outlives the participant, so it has a copy of the name.
change_sets = Table(
    "change_sets",
    metadata,
    Column("set_id", Uuid, primary_key=True, server_default=text("gen_random_uuid()")),
    Column("room_id", Uuid, ForeignKey("rooms.room_id", ondelete="CASCADE"), nullable=False),
    Column("session_id", Uuid, nullable=False),
    Column("checkout", Text, nullable=False),
    Column("machine_id", Uuid, nullable=False),
    Column("title", Text, nullable=False),
    Column("repositories", ARRAY(Text), nullable=False),
    Column("built_on", ARRAY(Text), nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    Index("change_sets_by_room", "room_id", "session_id", "checkout", unique=True),
    Index("change_sets_to_expire", "expires_at"),
)

changed_files = Table(
    "changed_files",
    metadata,
    Column("set_id", Uuid, ForeignKey("change_sets.set_id", ondelete="CASCADE"), primary_key=True),
    Column("file", Text, primary_key=True),
    Column("version", Text, nullable=False),
)
