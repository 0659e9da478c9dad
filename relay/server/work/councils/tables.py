from sqlalchemy import JSON, BigInteger, Column, ForeignKeyConstraint, Index, Integer, Table, Text, Uuid, text

from relay.server.platform.db.tables import flag, metadata

IS_RUNNING = "ended_at IS NULL"
ADVISES = "outcome != 'blocked'"

# A council's id is its thread's, and it goes when its thread does. All of these change under the room's lock.
councils = Table(
    "councils",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("council_id", BigInteger, primary_key=True, autoincrement=False),
    Column("parent_id", BigInteger),
    # The council that a participant opened, which may be this one.
    Column("family_id", BigInteger, nullable=False),
    Column("convener_session_id", Uuid, nullable=False),
    Column("convener_machine_id", Uuid, nullable=False),
    Column("convener_title", Text, nullable=False),
    Column("agenda", JSON, nullable=False),
    Column("participants", JSON, nullable=False),
    Column("deadline_seconds", Integer, nullable=False),
    # Its other terms. The release before refuses any key in the two above that it does not know.
    Column("options", JSON),
    # When a job looks at it unasked: at its step's or its gate's deadline, or after a pause.
    Column("due_at", BigInteger),
    Column("ended_at", BigInteger),
    Column("outcome", Text),
    Column("cancelled_by", Text),
    Column("ending_entry_id", BigInteger),
    ForeignKeyConstraint(
        ["room_id", "council_id"], ["threads.room_id", "threads.thread_id"], ondelete="CASCADE"
    ),
    Index("councils_running", "room_id", postgresql_where=text(IS_RUNNING)),
    Index("councils_advising", "room_id", "ending_entry_id", postgresql_where=text(ADVISES)),
    Index("councils_due", "due_at", postgresql_where=text("due_at IS NOT NULL")),
)


def _of_council() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["room_id", "council_id"], ["councils.room_id", "councils.council_id"], ondelete="CASCADE"
    )


# The key is why no step starts twice.
council_steps = Table(
    "council_steps",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("council_id", BigInteger, primary_key=True, autoincrement=False),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("family_id", BigInteger, nullable=False),
    Column("step", Integer, nullable=False),
    Column("errand", Text),
    Column("name", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("thread_id", BigInteger, nullable=False),
    flag("reconsider"),
    Column("outcome", Text),
    Column("move", JSON),
    Column("stand_in", JSON),
    _of_council(),
    Index("council_steps_by_family", "family_id"),
    Index("council_steps_by_thread", "thread_id"),
)

# They hold for a whole family, and are kept under its first council.
corrections = Table(
    "corrections",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("council_id", BigInteger, primary_key=True, autoincrement=False),
    Column("entry_id", BigInteger, primary_key=True, autoincrement=False),
    _of_council(),
)
