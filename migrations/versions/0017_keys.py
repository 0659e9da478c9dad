"""Keys. Each hand-over that a browser has claimed becomes a device link, whose code that browser holds."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "keys",
        sa.Column("key_id", sa.Uuid(), nullable=False),
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("key_hash", sa.LargeBinary()),
        sa.Column("code_hash", sa.LargeBinary()),
        sa.Column("parent_key_id", sa.Uuid()),
        sa.Column("label", sa.Text()),
        sa.Column("moderator", sa.Boolean()),
        sa.Column("stem", sa.Text()),
        sa.Column("created_at", sa.BigInteger(), nullable=False, server_default=sa.text("relay_now()")),
        sa.Column("used_at", sa.BigInteger()),
        sa.Column("expires_at", sa.BigInteger()),
        sa.Column("ends_at", sa.BigInteger()),
        sa.PrimaryKeyConstraint("key_id", name=op.f("keys_pkey")),
        sa.ForeignKeyConstraint(
            ["parent_key_id"], ["keys.key_id"], name=op.f("keys_parent_key_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["room_id", "session_id"],
            ["sessions.room_id", "sessions.session_id"],
            name=op.f("keys_room_id_session_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.CheckConstraint("key_hash IS NOT NULL OR code_hash IS NOT NULL", name=op.f("keys_key_or_link")),
    )
    op.create_index("keys_by_hash", "keys", ["key_hash"], unique=True)
    op.create_index("keys_by_code", "keys", ["code_hash"])
    op.create_index("keys_by_parent", "keys", ["parent_key_id"])
    op.create_index("keys_by_session", "keys", ["room_id", "session_id"])
    op.create_index("keys_to_expire", "keys", ["ends_at"], postgresql_where=sa.text("ends_at IS NOT NULL"))
    op.add_column("invitations", sa.Column("key_id", sa.Uuid()))
    op.add_column("subscriptions", sa.Column("key_id", sa.Uuid()))
    # It keeps its machine's role and its time, as it had. The hand-over stays until that time too, for
    # whoever is still served by the release before.
    op.execute("""
        INSERT INTO keys (key_id, room_id, session_id, code_hash, moderator, expires_at, ends_at)
        SELECT gen_random_uuid(), room_id, session_id, key_hash, true, lent.expires_at, lent.expires_at
        FROM hand_overs lent JOIN sessions USING (room_id, session_id, machine_id)
        WHERE key_hash IS NOT NULL AND lent.expires_at > relay_now() AND standing_ms IS NOT NULL
    """)
