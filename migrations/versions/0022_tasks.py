"""Tasks."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"

_HELD = "holder_id IS NOT NULL AND ended_at IS NULL"
_FREE = "holder_id IS NULL AND ended_at IS NULL AND cardinality(waits_for) = 0"
_INDEXES = {
    "tasks_unfinished": (["room_id", "task_id"], "state NOT IN ('done', 'cancelled')"),
    "tasks_held": (["room_id", "task_id"], "holder_title IS NOT NULL AND ended_at IS NULL"),
    "tasks_by_holder": (["holder_id", "room_id", "state", "task_id"], _HELD),
    "tasks_free": (["room_id", "task_id"], _FREE),
    "tasks_waiting": (["room_id", "task_id"], "cardinality(waits_for) > 0"),
    "tasks_of_concern": (["room_id", "requester_id", "concern_id"], "concern_id IS NOT NULL"),
    "tasks_to_look_at": (["look_at"], "look_at IS NOT NULL"),
}


def upgrade() -> None:
    op.add_column("rooms", sa.Column("has_tasks", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("sessions", sa.Column("active_at", sa.BigInteger()))
    op.add_column("sessions", sa.Column("by_copy", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "tasks",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("task_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("requester_id", sa.Uuid(), nullable=False),
        sa.Column("requester_person", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("holder_id", sa.Uuid()),
        sa.Column("holder_machine_id", sa.Uuid()),
        sa.Column("holder_title", sa.Text()),
        sa.Column("after_ids", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("waits_for", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("has_claims", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("offer_id", sa.BigInteger()),
        sa.Column("as_question", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("concern", sa.Text()),
        sa.Column("concern_id", sa.BigInteger()),
        sa.Column("entry_id", sa.BigInteger(), nullable=False),
        sa.Column("changed_at", sa.BigInteger(), nullable=False, server_default=sa.text("relay_now()")),
        sa.Column("ended_at", sa.BigInteger()),
        sa.Column("look_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("room_id", "task_id", name=op.f("tasks_pkey")),
        sa.ForeignKeyConstraint(
            ["room_id", "task_id"],
            ["threads.room_id", "threads.thread_id"],
            name=op.f("tasks_room_id_task_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.CheckConstraint(
            "state IN ('open', 'offered', 'working', 'blocked', 'review', 'done', 'cancelled')",
            name=op.f("tasks_state"),
        ),
        sa.CheckConstraint(
            "state = 'cancelled' OR (state = 'open') = (holder_id IS NULL)", name=op.f("tasks_holder")
        ),
    )
    for name, (columns, rows) in _INDEXES.items():
        op.create_index(name, "tasks", columns, postgresql_where=sa.text(rows))
