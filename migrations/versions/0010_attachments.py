"""Attachments, and their bytes in chunks.

The release before deletes entries and rooms without knowing of files, so the foreign keys let go of them.
"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "attachments",
        sa.Column("attachment_id", sa.Uuid(), nullable=False),
        sa.Column("room_id", sa.Uuid()),
        sa.Column("entry_id", sa.BigInteger()),
        sa.Column("position", sa.Integer()),
        sa.Column("sealed", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("machine_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("sha256", sa.LargeBinary()),
        sa.Column("media_type", sa.Text()),
        sa.Column("is_text", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("sweep_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("attachment_id", name=op.f("attachments_pkey")),
    )
    op.create_index("attachments_by_entry", "attachments", ["room_id", "entry_id", "position"])
    op.create_index(
        "attachments_to_sweep", "attachments", ["sweep_at"], postgresql_where=sa.text("entry_id IS NULL")
    )
    op.create_table(
        "attachment_chunks",
        sa.Column("attachment_id", sa.Uuid(), nullable=False),
        sa.Column("start", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("attachment_id", "start", name=op.f("attachment_chunks_pkey")),
        sa.ForeignKeyConstraint(
            ["attachment_id"],
            ["attachments.attachment_id"],
            name=op.f("attachment_chunks_attachment_id_fkey"),
        ),
    )
    # Most large files are compressed already, and trying again would cost the database's time.
    op.execute("ALTER TABLE attachment_chunks ALTER data SET STORAGE EXTERNAL")
    # Last, since each keeps writers out of its parent until the commit. The table is empty, so that is brief.
    op.create_foreign_key(
        op.f("attachments_room_id_fkey"),
        "attachments",
        "rooms",
        ["room_id"],
        ["room_id"],
        ondelete="SET NULL",
    )
    op.create_foreign_key(
        op.f("attachments_room_id_entry_id_fkey"),
        "attachments",
        "entries",
        ["room_id", "entry_id"],
        ["room_id", "entry_id"],
        ondelete="SET NULL (entry_id)",
    )
