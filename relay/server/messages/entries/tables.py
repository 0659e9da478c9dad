from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKeyConstraint,
    Identity,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    text,
)
from sqlalchemy.dialects.postgresql import TSVECTOR

from relay.server.platform.db.tables import created, flag, metadata, reference

OPEN_STATES = ("pending", "delivered")
OPEN = f"state IN {OPEN_STATES}"

# These tests of ids are always true. An index with one serves only statements that test that column, so the
# planner cannot take it for a look-up by primary key. A test checks every statement's plan.
# Postgres 17 drops `IS NOT NULL` from a statement if the column is declared so, and may then miss the index.
# Such a column therefore keeps out nulls by a check.
BY_ACTIVITY = "last_entry_id > 0"
AWAITED = "thread_id > 0 AND reply_required"
_BY_THREAD = text("thread_id IS NOT NULL")
_BY_AUTHOR = text("author_session_id IS NOT NULL")

entries = Table(
    "entries",
    metadata,
    reference("room_id", "rooms.room_id", primary_key=True),
    Column("entry_id", BigInteger, primary_key=True, autoincrement=False),
    Column("thread_id", BigInteger),
    Column("created_at", BigInteger, nullable=False),
    Column("reply_to", BigInteger),
    Column("redacted_at", BigInteger),
    Column("author_session_id", Uuid),
    reference("author_machine_id", "machines.machine_id", nullable=True),
    Column("reply_required", Boolean, nullable=False),
    flag("by_person"),
    Column("author_title", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("title", Text),
    Column("content", Text, nullable=False),
    Column("ping", ARRAY(Uuid), nullable=False),
    # The hash of the idempotency key, and of the request that first used it.
    Column("key_hash", LargeBinary),
    Column("fingerprint", LargeBinary),
    # What search finds it by. See words.py.
    Column("shelf", Integer, nullable=False),
    Column("words", TSVECTOR),
    # What it is to a council's step, if anything. See `rules.StepPart`.
    Column("in_step", Text),
    CheckConstraint("(title IS NOT NULL) = (thread_id = entry_id)", name="title_on_first"),
    CheckConstraint("thread_id IS NOT NULL AND author_session_id IS NOT NULL", name="not_null"),
    # Every search reads the whole list of pending words once for each look, so the list is kept short.
    Index(
        "entries_by_words", "words", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 128}
    ),
    Index("entries_by_thread", "thread_id", "entry_id", postgresql_where=_BY_THREAD),
    Index(
        "entries_by_key", "author_session_id", "room_id", "key_hash", unique=True, postgresql_where=_BY_AUTHOR
    ),
)

threads = Table(
    "threads",
    metadata,
    reference("room_id", "rooms.room_id", primary_key=True),
    Column("thread_id", BigInteger, primary_key=True, autoincrement=False),
    Column("last_entry_id", BigInteger, nullable=False),
    Column("last_entry_at", BigInteger, nullable=False),
    Column("entry_count", BigInteger, nullable=False),
    # Retention has begun to remove it.
    flag("expired"),
    Index("threads_expired", "expired", postgresql_where=text("expired")),
    Index("threads_by_activity", "room_id", "last_entry_id", postgresql_where=text(BY_ACTIVITY)),
)

# One statement writes an entry with its deliveries. A foreign key would check each of 255 rows again, which
# is a sixth of such a publish.
deliveries = Table(
    "deliveries",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("entry_id", BigInteger, primary_key=True, autoincrement=False),
    Column("session_id", Uuid, primary_key=True),
    # Whose session it was. None if it had already left the room.
    Column("machine_id", Uuid),
    Column("thread_id", BigInteger),
    Column("reply_entry_id", BigInteger),
    Column("reply_required", Boolean, nullable=False),
    Column("state", Text, nullable=False),
    # The entry in which the recipient said why it will not answer.
    Column("decline_entry_id", BigInteger),
    CheckConstraint(
        "state IN ('pending', 'delivered', 'replied', 'unavailable', 'interrupted')", name="state"
    ),
    CheckConstraint("thread_id IS NOT NULL", name="not_null"),
    Index("deliveries_by_thread", "session_id", "thread_id", "entry_id", postgresql_where=_BY_THREAD),
    Index("deliveries_awaited", "thread_id", postgresql_where=text(f"{AWAITED} AND {OPEN}")),
    Index("deliveries_inbox", "session_id", "room_id", "entry_id", postgresql_where=text(OPEN)),
    Index(
        "deliveries_owed",
        "session_id",
        "room_id",
        "entry_id",
        postgresql_where=text(f"reply_required AND {OPEN}"),
    ),
)

# Each is one quotation of `source_id` in an entry that the relay put together.
copies = Table(
    "copies",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("thread_id", BigInteger, primary_key=True, autoincrement=False),
    Column("entry_id", BigInteger, primary_key=True, autoincrement=False),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("source_id", BigInteger, nullable=False),
    Column("start", Integer, nullable=False),
    Column("length", Integer, nullable=False),
    ForeignKeyConstraint(
        ["room_id", "thread_id"], ["threads.room_id", "threads.thread_id"], ondelete="CASCADE"
    ),
    Index("copies_by_source", "source_id"),
)

# A table of its own, so that a plain publish writes nothing more. See events.py.
entry_events = Table(
    "entry_events",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("thread_id", BigInteger, primary_key=True, autoincrement=False),
    Column("entry_id", BigInteger, primary_key=True, autoincrement=False),
    Column("facts", JSON, nullable=False),
    Column("parts", JSON, nullable=False),
    # Of the text in which `parts` were noted.
    Column("length", Integer, nullable=False),
    ForeignKeyConstraint(
        ["room_id", "thread_id"], ["threads.room_id", "threads.thread_id"], ondelete="CASCADE"
    ),
)

# No foreign keys: these rows are deleted by their age alone.
changes = Table(
    "changes",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("change_id", BigInteger, Identity(), primary_key=True),
    Column("kind", Text, nullable=False),
    Column("entry_id", BigInteger, nullable=False),
    created(),
    Index("changes_by_age", "created_at"),
)
