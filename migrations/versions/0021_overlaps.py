"""Hashes of the files that participants have changed."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "change_sets",
        sa.Column("set_id", sa.Uuid(), nullable=False, server_default=sa.text("gen_random_uuid()")),
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("checkout", sa.Text(), nullable=False),
        sa.Column("machine_id", sa.Uuid(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("repositories", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("built_on", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("set_id", name=op.f("change_sets_pkey")),
        sa.ForeignKeyConstraint(
            ["room_id"], ["rooms.room_id"], name=op.f("change_sets_room_id_fkey"), ondelete="CASCADE"
        ),
    )
    op.create_index("change_sets_by_room", "change_sets", ["room_id", "session_id", "checkout"], unique=True)
    op.create_index("change_sets_to_expire", "change_sets", ["expires_at"])
    op.create_table(
        "changed_files",
        sa.Column("set_id", sa.Uuid(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("set_id", "file", name=op.f("changed_files_pkey")),
        sa.ForeignKeyConstraint(
            ["set_id"], ["change_sets.set_id"], name=op.f("changed_files_set_id_fkey"), ondelete="CASCADE"
        ),
    )
