"""Adding up a machine's files, and finding the session claims that may be forgotten."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("bonds", sa.Column("review_at", sa.BigInteger(), nullable=False, server_default="0"))
    op.create_index("bonds_to_review", "bonds", ["review_at"], postgresql_where=sa.text("released"))
    op.create_index(
        "attachments_by_machine", "attachments", ["machine_id"], postgresql_where=sa.text("size >= 0")
    )
