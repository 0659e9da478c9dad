from sqlalchemy import BigInteger, CheckConstraint, Column, Index, Integer, LargeBinary, Table, Uuid, text

from relay.server.platform.db.tables import counter, created, flag, metadata, reference

_HAS_HASH = text("token_hash IS NOT NULL")

invitations = Table(
    "invitations",
    metadata,
    Column("invite_id", Uuid, primary_key=True),
    reference("room_id", "rooms.room_id"),
    # Erased when the invitation is revoked or has expired.
    Column("token_hash", LargeBinary),
    # None if an admin made it.
    reference("created_by", "machines.machine_id", nullable=True),
    # The key that made it, and that it ends with.
    Column("key_id", Uuid),
    created(),
    Column("expires_at", BigInteger, nullable=False),
    Column("max_uses", Integer, nullable=False),
    counter("uses"),
    flag("moderator"),
    Column("revoked_at", BigInteger),
    CheckConstraint("uses <= max_uses", name="uses_within_limit"),
    Index("invitations_by_token", "token_hash", unique=True, postgresql_where=_HAS_HASH),
    Index("invitations_to_expire", "expires_at", postgresql_where=_HAS_HASH),
    Index("invitations_by_room", "room_id"),
)

redemptions = Table(
    "redemptions",
    metadata,
    reference("invite_id", "invitations.invite_id", primary_key=True),
    Column("request_id", Uuid, primary_key=True),
    reference("machine_id", "machines.machine_id"),
    created(),
    Index("redemptions_by_machine", "machine_id"),
)
