"""Recognising a retry by what was typed. Names may since have come to mean others, or nobody."""

import hashlib
import json
from collections.abc import Sequence

from relay.server.access.presence.access import OWN_SESSION, SESSION_ACCESS, check_own_session
from relay.server.access.rooms.access import CALLER
from relay.server.access.rooms.locking import LockedRoom
from relay.server.messages.entries import text
from relay.server.participants.schemas import Words
from relay.server.platform.db.sql import Row, Sql
from relay.server.platform.hashing import digest

# A guard says when a post may be stored, and `by_person` where it was typed: neither says what it is.
# Were `comment` compared, no older entry's fingerprint would match. Files are compared by what they hold.
_NOT_COMPARED = {"idempotency_key", "require_read", "after", "attachments", "by_person", "expect", "comment"}

_STORED = Sql(f"""
    SELECT {SESSION_ACCESS}, stored.entry_id, stored.fingerprint FROM {OWN_SESSION}
    LEFT JOIN entries stored ON stored.author_session_id = :session_id
        AND stored.room_id = :room_id AND stored.key_hash = :key_hash
    WHERE {CALLER}
""")


def fingerprint(action: str, request: Words, files: Sequence[object] = ()) -> bytes | None:
    if request.idempotency_key is None:
        return None
    typed = [action, request.model_dump(exclude=_NOT_COMPARED), *files]
    return hashlib.sha256(json.dumps(typed).encode()).digest()


async def stored_id(
    room: LockedRoom, credential: bytes, session_id: str, key: str | None, typed: bytes | None
) -> int | None:
    """Check that the session is the caller's, and find the entry of an earlier try.

    A key that was used otherwise is left to the protocol's own comparison, which gives 409.
    """
    row = await with_key(room, credential, session_id, key)
    # A redacted entry has no fingerprint left to compare.
    return row["entry_id"] if row["fingerprint"] in (None, typed) else None


async def with_key(room: LockedRoom, credential: bytes, session_id: str, key: str | None) -> Row:
    """Its `entry_id` is null if the session has stored nothing under that key."""
    if key is not None:
        text.check_text("idempotency_key", key, text.KEY_BYTES)
    row = await _STORED.row(
        room.db,
        credential=credential,
        room_id=room.room_id,
        session_id=session_id,
        key_hash=key and digest(key),
    )
    return check_own_session(row)
