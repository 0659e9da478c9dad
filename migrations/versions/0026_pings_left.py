"""The few old pings that a participant has left unread. With none listed, a marker means what it did."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("markers", sa.Column("pings_through", sa.BigInteger(), server_default="0", nullable=False))
    op.add_column(
        "markers", sa.Column("pings_left", sa.ARRAY(sa.BigInteger()), server_default="{}", nullable=False)
    )
