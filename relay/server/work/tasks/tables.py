from sqlalchemy import (
    ARRAY,
    BigInteger,
    CheckConstraint,
    Column,
    ForeignKeyConstraint,
    Index,
    Table,
    Text,
    Uuid,
    text,
)

from relay.server.platform.db.tables import created, flag, metadata

UNFINISHED = "state NOT IN ('done', 'cancelled')"
# None of these follows from another, so that a statement has no wider index to take.
HELD = "holder_id IS NOT NULL AND ended_at IS NULL"
HELD_BY_ANYBODY = "holder_title IS NOT NULL AND ended_at IS NULL"
FREE = "holder_id IS NULL AND ended_at IS NULL AND cardinality(waits_for) = 0"
WAITING = "cardinality(waits_for) > 0"
ON_BOARD = "entry_id > 0"

# A row holds no text of the task's. That is in its thread, where redaction and retention reach it.
tasks = Table(
    "tasks",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    Column("task_id", BigInteger, primary_key=True, autoincrement=False),
    Column("state", Text, nullable=False),
    Column("requester_id", Uuid, nullable=False),
    flag("requester_person"),
    Column("holder_id", Uuid),
    Column("holder_machine_id", Uuid),
    Column("holder_title", Text),
    Column("after_ids", ARRAY(BigInteger), nullable=False),
    # Those of them that are not done.
    Column("waits_for", ARRAY(BigInteger), nullable=False),
    flag("has_claims"),
    # The entry that last gave the holder this work, which it owes a reply until it acts.
    Column("offer_id", BigInteger),
    # The holder's reply to that entry is the result.
    flag("as_question"),
    # Why it needs its requester, and the entry that says so.
    Column("concern", Text),
    Column("concern_id", BigInteger),
    # Of the latest change.
    Column("entry_id", BigInteger, nullable=False),
    created("changed_at"),
    Column("ended_at", BigInteger),
    # When to see whether the holder is still there.
    Column("look_at", BigInteger),
    ForeignKeyConstraint(
        ["room_id", "task_id"], ["threads.room_id", "threads.thread_id"], ondelete="CASCADE"
    ),
    CheckConstraint(
        "state IN ('open', 'offered', 'working', 'blocked', 'review', 'done', 'cancelled')", name="state"
    ),
    CheckConstraint("state = 'cancelled' OR (state = 'open') = (holder_id IS NULL)", name="holder"),
    Index("tasks_unfinished", "room_id", "task_id", postgresql_where=text(UNFINISHED)),
    Index("tasks_held", "room_id", "task_id", postgresql_where=text(HELD_BY_ANYBODY)),
    Index("tasks_by_holder", "holder_id", "room_id", "state", "task_id", postgresql_where=text(HELD)),
    Index("tasks_by_state", "room_id", "state", "entry_id", postgresql_where=text(ON_BOARD)),
    Index("tasks_free", "room_id", "task_id", postgresql_where=text(FREE)),
    Index("tasks_waiting", "room_id", "task_id", postgresql_where=text(WAITING)),
    Index(
        "tasks_of_concern",
        "room_id",
        "requester_id",
        "concern_id",
        postgresql_where=text("concern_id IS NOT NULL"),
    ),
    Index("tasks_to_look_at", "look_at", postgresql_where=text("look_at IS NOT NULL")),
)
