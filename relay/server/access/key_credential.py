"""A key, as the rules see it: its machine's credential, narrowed to one participant in one room.

So no statement that serves a machine knows of keys, and a gateway pays nothing for them.
"""

from dataclasses import dataclass

from relay.server.platform.db.sql import Db, Sql
from relay.shared.errors import Code, FailedAttempt, Refusal

# These fragments speak of `key` and its `session`.
IN_FORCE = "(key.ends_at IS NULL OR key.ends_at > relay_now())"
MAY_MODERATE = "coalesce(key.moderator, session.person)"
ITS_KEYS = "keys key WHERE key.room_id = session.room_id AND key.session_id = session.session_id"

_IS_IN_FORCE = Sql(f"SELECT true FROM keys key WHERE key_id = :key_id AND {IN_FORCE}")
_ONLY_DEVICES_ABOVE = Sql("""
    WITH RECURSIVE chain AS (
        SELECT CAST(:key_id AS uuid) AS key_id, true AS device
        UNION ALL
        SELECT link.* FROM chain, LATERAL (
            SELECT parent_key_id, code_hash IS NOT NULL AND moderator IS NOT false FROM keys
            WHERE key_id = chain.key_id LIMIT 1
        ) link
    )
    SELECT bool_and(device) FROM chain
""")


@dataclass(frozen=True, slots=True)
class Key:
    key_id: str
    room_id: str
    session_id: str
    name: str
    parent_key_id: str | None
    moderator: bool | None
    stem: str | None
    expires_at: int | None
    device: bool
    # Whether it has its machine's role in the room.
    may_moderate: bool
    # A key that was denied its person's role is for a program that writes under their name.
    held_by_person: bool

    async def confirm(self, db: Db) -> None:
        """Keys end under their room's lock, so with that lock this holds until the commit."""
        if not await _IS_IN_FORCE.value(db, key_id=self.key_id):
            raise unknown_key()

    async def is_used_by_hand(self, db: Db) -> bool:
        """A device is, whether or not its name is marked, unless a program's key added it."""
        return self.held_by_person or bool(await _ONLY_DEVICES_ABOVE.value(db, key_id=self.key_id))

    def check_room(self, room_id: str) -> None:
        if room_id != self.room_id:
            raise Refusal(Code.FORBIDDEN, "This key is for another room.")

    def only_itself(self) -> Refusal:
        return Refusal(Code.FORBIDDEN, f"This key acts only as {self.name}.")


class KeyCredential(bytes):
    """Its bytes are the hash of the machine's credential."""

    key: Key

    def __new__(cls, machines_own: bytes, key: Key) -> "KeyCredential":
        credential = super().__new__(cls, machines_own)
        credential.key = key
        return credential


def key_of(credential: bytes | None) -> Key | None:
    return credential.key if isinstance(credential, KeyCredential) else None


def without_key(credential: bytes) -> bytes:
    """For the rest of an act that the key has been found fit for."""
    return credential[:]


def may_moderate(credential: bytes | None) -> bool:
    return (key := key_of(credential)) is None or key.may_moderate


def acts_as(credential: bytes | None, session_id: str) -> bool:
    """For a session of the machine's."""
    return (key := key_of(credential)) is None or key.session_id == session_id


def check_acts_as(credential: bytes, session_id: str) -> None:
    if (key := key_of(credential)) and key.session_id != session_id:
        raise key.only_itself()


def unknown_key() -> Refusal:
    message = "This key is unknown, has expired or was revoked, or its participant has left. Get a new one."
    return FailedAttempt(Code.UNAUTHORIZED, message)
