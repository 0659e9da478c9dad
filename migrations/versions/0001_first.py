"""The first schema, with the tenant `default`."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE FUNCTION relay_now() RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
        AS $$ SELECT (date_part('epoch', statement_timestamp()) * 1000)::bigint $$
    """)
    # CACHE 1, or a connection could hand out ids that it drew before it had the room's lock.
    op.execute("CREATE SEQUENCE entry_ids AS bigint CACHE 1 MAXVALUE 9007199254740991")
    # English stems, but no stop words: "will" and "can" are names too.
    op.execute("CREATE TEXT SEARCH DICTIONARY relay_stems (TEMPLATE = snowball, Language = english)")
    op.execute("CREATE TEXT SEARCH CONFIGURATION relay_words (COPY = simple)")
    op.execute("ALTER TEXT SEARCH CONFIGURATION relay_words ALTER MAPPING FOR asciiword WITH relay_stems")
    op.create_table(
        "audit_events",
        sa.Column("event_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("created_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=True),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("event_id", name=op.f("audit_events_pkey")),
    )
    op.create_index("audit_events_by_tenant", "audit_events", ["tenant_id", "event_id"], unique=False)
    op.create_table(
        "changes",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("change_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("entry_id", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.PrimaryKeyConstraint("room_id", "change_id", name=op.f("changes_pkey")),
    )
    op.create_index("changes_by_age", "changes", ["created_at"], unique=False)
    op.create_table(
        "deliveries",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("entry_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("machine_id", sa.Uuid(), nullable=True),
        sa.Column("thread_id", sa.BigInteger(), nullable=False),
        sa.Column("reply_entry_id", sa.BigInteger(), nullable=True),
        sa.Column("reply_required", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "state IN ('pending', 'delivered', 'replied', 'unavailable', 'interrupted')",
            name=op.f("deliveries_state"),
        ),
        sa.PrimaryKeyConstraint("room_id", "entry_id", "session_id", name=op.f("deliveries_pkey")),
    )
    op.create_index(
        "deliveries_awaited",
        "deliveries",
        ["thread_id"],
        unique=False,
        postgresql_where=sa.text("thread_id > 0 AND reply_required AND state IN ('pending', 'delivered')"),
    )
    op.create_index(
        "deliveries_by_thread",
        "deliveries",
        ["session_id", "thread_id", "entry_id"],
        unique=False,
        postgresql_where=sa.text("thread_id IS NOT NULL"),
    )
    op.create_index(
        "deliveries_inbox",
        "deliveries",
        ["session_id", "room_id", "entry_id"],
        unique=False,
        postgresql_where=sa.text("state IN ('pending', 'delivered')"),
    )
    op.create_index(
        "deliveries_owed",
        "deliveries",
        ["session_id", "room_id", "entry_id"],
        unique=False,
        postgresql_where=sa.text("reply_required AND state IN ('pending', 'delivered')"),
    )
    op.create_table(
        "tallies",
        sa.Column("hour", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("entries", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("hour", "tenant_id", name=op.f("tallies_pkey")),
    )
    op.create_table(
        "tenants",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("max_machines", sa.BigInteger(), nullable=True),
        sa.Column("max_rooms", sa.BigInteger(), nullable=True),
        sa.Column("max_bytes", sa.BigInteger(), nullable=True),
        sa.Column("retention_days", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.Column("suspended_at", sa.BigInteger(), nullable=True),
        sa.Column("deleted_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("tenant_id", name=op.f("tenants_pkey")),
    )
    op.create_index(
        "tenants_by_name",
        "tenants",
        [sa.literal_column("lower(name)")],
        unique=True,
        postgresql_where=sa.text("deleted_at IS NULL"),
    )
    op.create_table(
        "admin_tokens",
        sa.Column("token_id", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(as_uuid=False), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["tenant_id"], ["tenants.tenant_id"], name=op.f("admin_tokens_tenant_id_fkey")
        ),
        sa.PrimaryKeyConstraint("token_id", name=op.f("admin_tokens_pkey")),
    )
    op.create_table(
        "machines",
        sa.Column("machine_id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("credential_hash", sa.LargeBinary(), nullable=True),
        sa.Column("can_create_rooms", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("created_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.Column("seen_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.Column("suspended_at", sa.BigInteger(), nullable=True),
        sa.Column("deleted_at", sa.BigInteger(), nullable=True),
        sa.CheckConstraint(
            "(credential_hash IS NULL) = (deleted_at IS NOT NULL)",
            name=op.f("machines_credential_until_deleted"),
        ),
        sa.ForeignKeyConstraint(["tenant_id"], ["tenants.tenant_id"], name=op.f("machines_tenant_id_fkey")),
        sa.PrimaryKeyConstraint("machine_id", name=op.f("machines_pkey")),
    )
    op.create_index(
        "machines_by_credential",
        "machines",
        ["credential_hash"],
        unique=True,
        postgresql_where=sa.text("credential_hash IS NOT NULL"),
    )
    op.create_index("machines_by_tenant", "machines", ["tenant_id", "machine_id"], unique=False)
    op.create_table(
        "rooms",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("tenant_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("owner_machine_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("created_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.Column("deleted_at", sa.BigInteger(), nullable=True),
        sa.Column("last_entry_id", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("entry_count", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("appended", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("tallied", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("stored_bytes", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("mode", sa.Text(), server_default="open", nullable=False),
        sa.Column("director", sa.Uuid(), nullable=True),
        sa.Column("ping_budget", sa.Integer(), nullable=True),
        sa.Column("paused_after", sa.BigInteger(), nullable=True),
        sa.Column("paused_by_thread", sa.BigInteger(), nullable=True),
        sa.Column("resumed_after", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("has_rounds", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.CheckConstraint(
            "(mode = 'directed') = (director IS NOT NULL)", name=op.f("rooms_director_if_directed")
        ),
        sa.ForeignKeyConstraint(
            ["owner_machine_id"], ["machines.machine_id"], name=op.f("rooms_owner_machine_id_fkey")
        ),
        sa.ForeignKeyConstraint(["tenant_id"], ["tenants.tenant_id"], name=op.f("rooms_tenant_id_fkey")),
        sa.PrimaryKeyConstraint("room_id", name=op.f("rooms_pkey")),
        postgresql_with={"fillfactor": 50},
    )
    op.create_index("rooms_by_tenant", "rooms", ["tenant_id", "room_id"], unique=False)
    op.create_index(
        "rooms_to_purge",
        "rooms",
        ["deleted_at"],
        unique=False,
        postgresql_where=sa.text("deleted_at IS NOT NULL"),
    )
    op.create_table(
        "bonds",
        sa.Column("machine_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("room_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("released", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("person", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.ForeignKeyConstraint(["machine_id"], ["machines.machine_id"], name=op.f("bonds_machine_id_fkey")),
        sa.ForeignKeyConstraint(["room_id"], ["rooms.room_id"], name=op.f("bonds_room_id_fkey")),
        sa.PrimaryKeyConstraint("machine_id", "room_id", "session_id", name=op.f("bonds_pkey")),
    )
    op.create_index("bonds_by_room", "bonds", ["room_id", "session_id"], unique=False)
    op.create_index(
        "bonds_held",
        "bonds",
        ["session_id", "room_id"],
        unique=True,
        postgresql_where=sa.text("NOT released"),
    )
    op.create_table(
        "entries",
        sa.Column("room_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("entry_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("thread_id", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("reply_to", sa.BigInteger(), nullable=True),
        sa.Column("redacted_at", sa.BigInteger(), nullable=True),
        sa.Column("author_session_id", sa.Uuid(), nullable=False),
        sa.Column("author_machine_id", sa.Uuid(as_uuid=False), nullable=True),
        sa.Column("reply_required", sa.Boolean(), nullable=False),
        sa.Column("by_person", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("author_title", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("ping", sa.ARRAY(sa.Uuid()), nullable=False),
        sa.Column("key_hash", sa.LargeBinary(), nullable=True),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=True),
        sa.Column("shelf", sa.Integer(), nullable=False),
        sa.Column("words", postgresql.TSVECTOR(), nullable=True),
        sa.CheckConstraint(
            "(title IS NOT NULL) = (thread_id = entry_id)", name=op.f("entries_title_on_first")
        ),
        sa.ForeignKeyConstraint(
            ["author_machine_id"], ["machines.machine_id"], name=op.f("entries_author_machine_id_fkey")
        ),
        sa.ForeignKeyConstraint(["room_id"], ["rooms.room_id"], name=op.f("entries_room_id_fkey")),
        sa.PrimaryKeyConstraint("room_id", "entry_id", name=op.f("entries_pkey")),
    )
    op.create_index(
        "entries_by_key",
        "entries",
        ["author_session_id", "room_id", "key_hash"],
        unique=True,
        postgresql_where=sa.text("author_session_id IS NOT NULL"),
    )
    op.create_index(
        "entries_by_thread",
        "entries",
        ["thread_id", "entry_id"],
        unique=False,
        postgresql_where=sa.text("thread_id IS NOT NULL"),
    )
    op.create_index(
        "entries_by_words",
        "entries",
        ["words"],
        unique=False,
        postgresql_using="gin",
        postgresql_with={"gin_pending_list_limit": 128},
    )
    op.create_table(
        "invitations",
        sa.Column("invite_id", sa.Uuid(), nullable=False),
        sa.Column("room_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("token_hash", sa.LargeBinary(), nullable=True),
        sa.Column("created_by", sa.Uuid(as_uuid=False), nullable=True),
        sa.Column("created_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.Column("max_uses", sa.Integer(), nullable=False),
        sa.Column("uses", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("moderator", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.CheckConstraint("uses <= max_uses", name=op.f("invitations_uses_within_limit")),
        sa.ForeignKeyConstraint(
            ["created_by"], ["machines.machine_id"], name=op.f("invitations_created_by_fkey")
        ),
        sa.ForeignKeyConstraint(["room_id"], ["rooms.room_id"], name=op.f("invitations_room_id_fkey")),
        sa.PrimaryKeyConstraint("invite_id", name=op.f("invitations_pkey")),
    )
    op.create_index("invitations_by_room", "invitations", ["room_id"], unique=False)
    op.create_index(
        "invitations_by_token",
        "invitations",
        ["token_hash"],
        unique=True,
        postgresql_where=sa.text("token_hash IS NOT NULL"),
    )
    op.create_index(
        "invitations_to_expire",
        "invitations",
        ["expires_at"],
        unique=False,
        postgresql_where=sa.text("token_hash IS NOT NULL"),
    )
    op.create_table(
        "members",
        sa.Column("room_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("machine_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("joined_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.Column("moderator", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.ForeignKeyConstraint(
            ["machine_id"], ["machines.machine_id"], name=op.f("members_machine_id_fkey")
        ),
        sa.ForeignKeyConstraint(["room_id"], ["rooms.room_id"], name=op.f("members_room_id_fkey")),
        sa.PrimaryKeyConstraint("room_id", "machine_id", name=op.f("members_pkey")),
    )
    op.create_index("members_by_machine", "members", ["machine_id"], unique=False)
    op.create_table(
        "sessions",
        sa.Column("room_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("machine_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("wake_allowed", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.Column("inbox_after", sa.BigInteger(), nullable=False),
        sa.Column("standing_ms", sa.BigInteger(), nullable=True),
        sa.Column("person", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.CheckConstraint("state IN ('running', 'queued', 'held', 'idle')", name=op.f("sessions_state")),
        sa.ForeignKeyConstraint(
            ["machine_id"], ["machines.machine_id"], name=op.f("sessions_machine_id_fkey")
        ),
        sa.ForeignKeyConstraint(["room_id"], ["rooms.room_id"], name=op.f("sessions_room_id_fkey")),
        sa.PrimaryKeyConstraint("room_id", "session_id", name=op.f("sessions_pkey")),
        postgresql_with={"fillfactor": 40},
    )
    op.create_index("sessions_by_machine", "sessions", ["machine_id", "room_id"], unique=False)
    op.create_table(
        "threads",
        sa.Column("room_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("thread_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("last_entry_id", sa.BigInteger(), nullable=False),
        sa.Column("last_entry_at", sa.BigInteger(), nullable=False),
        sa.Column("entry_count", sa.BigInteger(), nullable=False),
        sa.Column("expired", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.ForeignKeyConstraint(["room_id"], ["rooms.room_id"], name=op.f("threads_room_id_fkey")),
        sa.PrimaryKeyConstraint("room_id", "thread_id", name=op.f("threads_pkey")),
    )
    op.create_index(
        "threads_by_activity",
        "threads",
        ["room_id", "last_entry_id"],
        unique=False,
        postgresql_where=sa.text("last_entry_id > 0"),
    )
    op.create_index(
        "threads_expired", "threads", ["expired"], unique=False, postgresql_where=sa.text("expired")
    )
    op.create_table(
        "redemptions",
        sa.Column("invite_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("request_id", sa.Uuid(), nullable=False),
        sa.Column("machine_id", sa.Uuid(as_uuid=False), nullable=False),
        sa.Column("created_at", sa.BigInteger(), server_default=sa.text("relay_now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["invite_id"], ["invitations.invite_id"], name=op.f("redemptions_invite_id_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["machine_id"], ["machines.machine_id"], name=op.f("redemptions_machine_id_fkey")
        ),
        sa.PrimaryKeyConstraint("invite_id", "request_id", name=op.f("redemptions_pkey")),
    )
    op.create_index("redemptions_by_machine", "redemptions", ["machine_id"], unique=False)
    op.create_table(
        "rounds",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("round_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("convener_session_id", sa.Uuid(), nullable=False),
        sa.Column("convener_machine_id", sa.Uuid(), nullable=False),
        sa.Column("convener_title", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.Column("deadline_seconds", sa.Integer(), nullable=False),
        sa.Column("max_words", sa.Integer(), nullable=True),
        sa.Column("max_revisits", sa.Integer(), nullable=False),
        sa.Column("revisit_needs_approval", sa.Boolean(), nullable=False),
        sa.Column("request_entry_id", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["room_id", "round_id"],
            ["threads.room_id", "threads.thread_id"],
            name=op.f("rounds_room_id_round_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("room_id", "round_id", name=op.f("rounds_pkey")),
    )
    op.create_table(
        "revisions",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("round_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("entry_id", sa.BigInteger(), nullable=False),
        sa.Column("deadline_at", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("closed_at", sa.BigInteger(), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("closing_entry_id", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["room_id", "round_id"],
            ["rounds.room_id", "rounds.round_id"],
            name=op.f("revisions_room_id_round_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("round_id", "revision", name=op.f("revisions_pkey")),
    )
    op.create_index(
        "revisions_due", "revisions", ["due_at"], unique=False, postgresql_where=sa.text("closed_at IS NULL")
    )
    op.create_index(
        "revisions_open",
        "revisions",
        ["room_id", "round_id"],
        unique=True,
        postgresql_where=sa.text("closed_at IS NULL"),
    )
    op.create_table(
        "decisions",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("entry_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("round_id", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["round_id", "revision"],
            ["revisions.round_id", "revisions.revision"],
            name=op.f("decisions_round_id_revision_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("room_id", "entry_id", name=op.f("decisions_pkey")),
    )
    op.create_index("decisions_by_round", "decisions", ["round_id", "entry_id"], unique=False)
    op.create_table(
        "seats",
        sa.Column("round_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("session_id", sa.Uuid(), nullable=False),
        sa.Column("machine_id", sa.Uuid(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("skipped", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("final_state", sa.Text(), nullable=True),
        sa.Column("sealed_content", sa.Text(), nullable=True),
        sa.Column("sealed_kind", sa.Text(), nullable=True),
        sa.Column("late", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("placeholder_entry_id", sa.BigInteger(), nullable=True),
        sa.Column("unsealed_entry_id", sa.BigInteger(), nullable=True),
        sa.Column("answer_entry_id", sa.BigInteger(), nullable=True),
        sa.Column("words", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["round_id", "revision"],
            ["revisions.round_id", "revisions.revision"],
            name=op.f("seats_round_id_revision_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("round_id", "revision", "session_id", name=op.f("seats_pkey")),
    )
    op.execute(
        "INSERT INTO tenants (tenant_id, name) VALUES ('00000000-0000-4000-8000-000000000000', 'default')"
    )
