"""A council's labels, default roles and the council that it follows, and who stood in at a step."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("councils", sa.Column("options", sa.JSON()))
    op.add_column("council_steps", sa.Column("stand_in", sa.JSON()))
