"""How far a room's entries have their pairs of words. A job adds them when a phrase is sought."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.add_column("rooms", sa.Column("paired_through", sa.BigInteger(), server_default="0", nullable=False))
