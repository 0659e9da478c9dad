"""What a participant skipped. A marker with no gaps means what it did before, so none is rewritten."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("markers", sa.Column("furthest", sa.BigInteger(), server_default="0", nullable=False))
    op.create_table(
        "marker_gaps",
        sa.Column("machine_id", sa.Uuid(), nullable=False),
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("last_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("first_id", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint(
            "machine_id", "room_id", "session_id", "last_id", name=op.f("marker_gaps_pkey")
        ),
        sa.ForeignKeyConstraint(
            ["machine_id", "room_id", "session_id"],
            ["markers.machine_id", "markers.room_id", "markers.session_id"],
            name=op.f("marker_gaps_machine_id_room_id_session_id_fkey"),
            ondelete="CASCADE",
        ),
    )
