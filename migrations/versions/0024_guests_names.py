"""Finding the name that the audit log noted for a guest."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.create_index(
        "audit_events_naming_a_machine",
        "audit_events",
        ["tenant_id", sa.text("(subject ->> 'machine_id')"), "event_id"],
        postgresql_where=sa.text("subject ->> 'machine_name' IS NOT NULL"),
    )
