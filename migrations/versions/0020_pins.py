"""Pins, and what a participant says that it is for."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "pins",
        sa.Column("room_id", sa.Uuid(), primary_key=True),
        sa.Column("entry_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("thread_id", sa.BigInteger(), nullable=False),
        sa.Column("pin_id", sa.BigInteger(), nullable=False),
        sa.Column("pinned_by_session_id", sa.Uuid(), nullable=False),
        sa.Column("pinned_by", sa.Text(), nullable=False),
        sa.Column("pinned_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["room_id", "thread_id"],
            ["threads.room_id", "threads.thread_id"],
            name="pins_room_id_thread_id_fkey",
            ondelete="CASCADE",
        ),
    )
    op.add_column("sessions", sa.Column("about", sa.Text()))
    op.add_column("bonds", sa.Column("pins_told", sa.ARRAY(sa.BigInteger())))
