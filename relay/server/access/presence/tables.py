from sqlalchemy import ARRAY, BigInteger, Boolean, CheckConstraint, Column, Index, Table, Text, Uuid, text

from relay.server.platform.db.tables import counter, flag, metadata, reference

# At most 256 rows a room. A heartbeat changes no indexed column and pages are left half empty, so Postgres
# reuses the space at once.
sessions = Table(
    "sessions",
    metadata,
    reference("room_id", "rooms.room_id", primary_key=True),
    Column("session_id", Uuid, primary_key=True),
    reference("machine_id", "machines.machine_id"),
    Column("title", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("wake_allowed", Boolean, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
    # The room's last entry when the session arrived. Deliveries up to it were made before the session
    # was last dropped, and are out of its inbox without any of them being rewritten.
    Column("inbox_after", BigInteger, nullable=False),
    # The length of a standing participant's lease. None for a session that presence keeps.
    Column("standing_ms", BigInteger),
    # A copy of its session claim's, for polls.
    flag("person"),
    # What a standing participant last said that it was doing, and until when that holds.
    Column("attention", Text),
    Column("attention_until", BigInteger),
    # That was said by a read-only copy of its last session, which answers questions and does no work.
    flag("by_copy"),
    # Its last sign of work that no other column keeps: a post, or the moment before it idled or was copied.
    Column("active_at", BigInteger),
    # What a standing participant says that it is for.
    Column("about", Text),
    CheckConstraint("state IN ('running', 'queued', 'held', 'idle')", name="state"),
    Index("sessions_by_machine", "machine_id", "room_id"),
    postgresql_with={"fillfactor": 40},
)

# A machine claims every session id that it shows in a room. The claim outlives the session, and is released
# when the machine stops being a member. `administration/old_claims.py` then forgets it.
# The stored name stays `bonds`, because a server of the release before must run on the same database.
session_claims = Table(
    "bonds",
    metadata,
    reference("machine_id", "machines.machine_id", primary_key=True),
    reference("room_id", "rooms.room_id", primary_key=True),
    Column("session_id", Uuid, primary_key=True),
    flag("released"),
    flag("person"),
    # The name that it had when a moderator dismissed it. None once it is shown again.
    Column("dismissed_as", Text),
    # Once it is released: when to look again whether anything still needs it. 0 until the first look.
    counter("review_at"),
    # The pins of which a gateway's session was last told.
    Column("pins_told", ARRAY(BigInteger)),
    Index("bonds_to_review", "review_at", postgresql_where=text("released")),
    Index("bonds_held", "session_id", "room_id", unique=True, postgresql_where=text("NOT released")),
    Index("bonds_by_room", "room_id", "session_id"),
)
