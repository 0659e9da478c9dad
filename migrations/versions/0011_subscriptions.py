"""Subscriptions to notices, and finding the revisits that await approval."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    now = sa.text("relay_now()")
    op.create_table(
        "subscriptions",
        sa.Column("subscription_id", sa.Uuid(), nullable=False),
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("machine_id", sa.Uuid(), nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("events", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("with_text", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("after_seconds", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), server_default=now, nullable=False),
        sa.Column("waiting", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("lease", sa.Uuid()),
        sa.Column("through", sa.BigInteger()),
        sa.Column("attempted_at", sa.BigInteger()),
        sa.Column("error", sa.Text()),
        sa.Column("failures", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("failing_since", sa.BigInteger()),
        sa.Column("off_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("subscription_id", name=op.f("subscriptions_pkey")),
        sa.ForeignKeyConstraint(
            ["room_id"], ["rooms.room_id"], name=op.f("subscriptions_room_id_fkey"), ondelete="CASCADE"
        ),
    )
    op.create_index("subscriptions_by_room", "subscriptions", ["room_id"])
    op.create_index(
        "subscriptions_due", "subscriptions", ["due_at"], postgresql_where=sa.text("due_at IS NOT NULL")
    )
    op.create_table(
        "happenings",
        sa.Column("subscription_id", sa.Uuid(), nullable=False),
        sa.Column("position", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("entry_id", sa.BigInteger()),
        sa.Column("created_at", sa.BigInteger(), server_default=now, nullable=False),
        sa.PrimaryKeyConstraint("subscription_id", "position", name=op.f("happenings_pkey")),
    )
    op.add_column(
        "rooms", sa.Column("has_subscriptions", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.create_index(
        "rounds_awaiting_approval",
        "rounds",
        ["room_id"],
        postgresql_where=sa.text("request_entry_id IS NOT NULL"),
    )
