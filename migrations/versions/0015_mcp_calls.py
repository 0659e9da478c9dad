"""Where an MCP call and its cancellation meet."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "mcp_calls",
        sa.Column("call_key", sa.LargeBinary(), nullable=False),
        sa.Column("cancelled_at", sa.BigInteger()),
        sa.Column("room_id", sa.Uuid()),
        sa.Column("session_id", sa.Uuid()),
        sa.Column("entry_ids", sa.ARRAY(sa.BigInteger())),
        sa.Column("touched_at", sa.BigInteger(), nullable=False, server_default=sa.text("relay_now()")),
        sa.PrimaryKeyConstraint("call_key", name=op.f("mcp_calls_pkey")),
    )
    op.create_index("mcp_calls_to_expire", "mcp_calls", ["touched_at"])
