"""An index for the board's columns."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_index(
        "tasks_by_state", "tasks", ["room_id", "state", "entry_id"], postgresql_where=sa.text("entry_id > 0")
    )
