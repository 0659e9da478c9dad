"""Councils, and where an entry quotes another."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def _belongs(table: str, column: str, parent: str, key: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["room_id", column],
        [f"{parent}.room_id", f"{parent}.{key}"],
        name=op.f(f"{table}_room_id_{column}_fkey"),
        ondelete="CASCADE",
    )


def upgrade() -> None:
    op.create_table(
        "councils",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("council_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("parent_id", sa.BigInteger()),
        sa.Column("family_id", sa.BigInteger(), nullable=False),
        sa.Column("convener_session_id", sa.Uuid(), nullable=False),
        sa.Column("convener_machine_id", sa.Uuid(), nullable=False),
        sa.Column("convener_title", sa.Text(), nullable=False),
        sa.Column("agenda", sa.JSON(), nullable=False),
        sa.Column("participants", sa.JSON(), nullable=False),
        sa.Column("deadline_seconds", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("ended_at", sa.BigInteger()),
        sa.Column("outcome", sa.Text()),
        sa.Column("cancelled_by", sa.Text()),
        sa.Column("ending_entry_id", sa.BigInteger()),
        sa.PrimaryKeyConstraint("room_id", "council_id", name=op.f("councils_pkey")),
        _belongs("councils", "council_id", "threads", "thread_id"),
    )
    op.create_index("councils_running", "councils", ["room_id"], postgresql_where=sa.text("ended_at IS NULL"))
    op.create_index("councils_due", "councils", ["due_at"], postgresql_where=sa.text("due_at IS NOT NULL"))
    op.create_table(
        "council_steps",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("council_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("family_id", sa.BigInteger(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("errand", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("thread_id", sa.BigInteger(), nullable=False),
        sa.Column("reconsider", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.Column("move", sa.JSON()),
        sa.PrimaryKeyConstraint("room_id", "council_id", "position", name=op.f("council_steps_pkey")),
        _belongs("council_steps", "council_id", "councils", "council_id"),
    )
    op.create_index("council_steps_by_family", "council_steps", ["family_id"])
    op.create_index("council_steps_by_thread", "council_steps", ["thread_id"])
    op.create_table(
        "corrections",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("council_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("entry_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("room_id", "council_id", "entry_id", name=op.f("corrections_pkey")),
        _belongs("corrections", "council_id", "councils", "council_id"),
    )
    op.create_table(
        "copies",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("thread_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("entry_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("room_id", "thread_id", "entry_id", "position", name=op.f("copies_pkey")),
        _belongs("copies", "thread_id", "threads", "thread_id"),
    )
    op.create_index("copies_by_source", "copies", ["source_id"])
