from sqlalchemy import ARRAY, BigInteger, Column, ForeignKeyConstraint, Table, Uuid

from relay.server.platform.db.tables import counter, metadata

# A marker hangs on the session's claim, so it outlives a lapse. With no row, nothing has been read.
markers = Table(
    "markers",
    metadata,
    Column("machine_id", Uuid, primary_key=True),
    Column("room_id", Uuid, primary_key=True),
    Column("session_id", Uuid, primary_key=True),
    # Everything up to this entry is read.
    counter("position"),
    # So is everything up to this one, but for what lies in the marker's gaps.
    counter("furthest"),
    # Up to 5,000 more that are read. Only markers from before `furthest` have any.
    Column("read_ids", ARRAY(BigInteger), nullable=False, server_default="{}"),
    # No unread ping lies at or below this, so a poll need not walk past the delivered ones.
    counter("pings_after"),
    # Of the pings up to this entry, only those in `pings_left` can be unread.
    counter("pings_through"),
    Column("pings_left", ARRAY(BigInteger), nullable=False, server_default="{}"),
    # For a name that is older than markers: the room's last entry at the upgrade.
    counter("began_after"),
    ForeignKeyConstraint(
        ["machine_id", "room_id", "session_id"],
        ["bonds.machine_id", "bonds.room_id", "bonds.session_id"],
        ondelete="CASCADE",
    ),
    postgresql_with={"fillfactor": 50},
)

# The stretches of the log that a participant skipped. They do not overlap, and each had something unread.
marker_gaps = Table(
    "marker_gaps",
    metadata,
    Column("machine_id", Uuid, primary_key=True),
    Column("room_id", Uuid, primary_key=True),
    Column("session_id", Uuid, primary_key=True),
    Column("last_id", BigInteger, primary_key=True, autoincrement=False),
    Column("first_id", BigInteger, nullable=False),
    ForeignKeyConstraint(
        ["machine_id", "room_id", "session_id"],
        ["markers.machine_id", "markers.room_id", "markers.session_id"],
        ondelete="CASCADE",
    ),
)
