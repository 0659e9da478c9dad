from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKeyConstraint,
    Index,
    Integer,
    Table,
    Text,
    Uuid,
    text,
)

from relay.server.platform.db.tables import flag, metadata

IS_OPEN = "closed_at IS NULL"


def _key(name: str) -> Column[int]:
    return Column(name, BigInteger, primary_key=True, autoincrement=False)


# A round's id is its thread's, and it goes when its thread does. All of these change under the room's lock.
rounds = Table(
    "rounds",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    _key("round_id"),
    Column("convener_session_id", Uuid, nullable=False),
    Column("convener_machine_id", Uuid, nullable=False),
    Column("convener_title", Text, nullable=False),
    Column("sealed", Boolean, nullable=False),
    Column("deadline_seconds", Integer, nullable=False),
    Column("max_words", Integer),
    Column("max_revisits", Integer, nullable=False),
    Column("revisit_needs_approval", Boolean, nullable=False),
    # The entry that asks to revisit, until a moderator has judged it.
    Column("request_entry_id", BigInteger),
    ForeignKeyConstraint(
        ["room_id", "round_id"], ["threads.room_id", "threads.thread_id"], ondelete="CASCADE"
    ),
    Index("rounds_awaiting_approval", "room_id", postgresql_where=text("request_entry_id IS NOT NULL")),
)

revisions = Table(
    "revisions",
    metadata,
    Column("room_id", Uuid, nullable=False),
    _key("round_id"),
    _key("revision"),
    # Its question.
    Column("entry_id", BigInteger, nullable=False),
    Column("deadline_at", BigInteger, nullable=False),
    # When a job closes it: at the deadline, or sooner in a round that was stored so.
    Column("due_at", BigInteger, nullable=False),
    Column("closed_at", BigInteger),
    Column("outcome", Text),
    Column("closing_entry_id", BigInteger),
    ForeignKeyConstraint(["room_id", "round_id"], ["rounds.room_id", "rounds.round_id"], ondelete="CASCADE"),
    Index("revisions_open", "room_id", "round_id", unique=True, postgresql_where=text(IS_OPEN)),
    Index("revisions_due", "due_at", postgresql_where=text(IS_OPEN)),
)

seats = Table(
    "seats",
    metadata,
    _key("round_id"),
    _key("revision"),
    Column("session_id", Uuid, primary_key=True),
    Column("machine_id", Uuid, nullable=False),
    Column("title", Text, nullable=False),
    flag("skipped"),
    # Its delivery's state at the close, which nothing later changes.
    Column("final_state", Text),
    # An answer waits here, outside the log and its index, until the close.
    Column("sealed_content", Text),
    Column("sealed_kind", Text),
    flag("late"),
    Column("placeholder_entry_id", BigInteger),
    Column("unsealed_entry_id", BigInteger),
    # The entry that counts as its answer.
    Column("answer_entry_id", BigInteger),
    Column("words", Integer),
    # The answer, placeholder or decline with which the member reported the rest.
    Column("report_entry_id", BigInteger),
    Column("usage", JSON),
    Column("not_shown", Text),
    Column("failure", Text),
    ForeignKeyConstraint(
        ["round_id", "revision"], ["revisions.round_id", "revisions.revision"], ondelete="CASCADE"
    ),
)

decisions = Table(
    "decisions",
    metadata,
    Column("room_id", Uuid, primary_key=True),
    _key("entry_id"),
    # Or a council's, whose revision is 1.
    Column("round_id", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    # The text is the entry's alone, so that redaction finds it. Past this many characters comes the dissent.
    Column("length", Integer, nullable=False),
    ForeignKeyConstraint(
        ["room_id", "round_id"], ["threads.room_id", "threads.thread_id"], ondelete="CASCADE"
    ),
    Index("decisions_by_round", "round_id", "entry_id"),
)
