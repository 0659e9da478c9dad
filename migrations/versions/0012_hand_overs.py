"""Codes that lend a participant to a browser."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "hand_overs",
        sa.Column("code_hash", sa.LargeBinary(), nullable=False),
        sa.Column("key_hash", sa.LargeBinary()),
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("machine_id", sa.Uuid(), nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("masked_credential", sa.LargeBinary(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("code_hash", name=op.f("hand_overs_pkey")),
        sa.ForeignKeyConstraint(
            ["room_id", "machine_id"],
            ["members.room_id", "members.machine_id"],
            name=op.f("hand_overs_room_id_machine_id_fkey"),
            ondelete="CASCADE",
        ),
    )
    op.create_index("hand_overs_by_key", "hand_overs", ["key_hash"])
    op.create_index("hand_overs_by_member", "hand_overs", ["room_id", "machine_id", "expires_at"])
    op.create_index("hand_overs_to_expire", "hand_overs", ["expires_at"])
