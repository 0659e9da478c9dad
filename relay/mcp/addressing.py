"""Whom a caller's names mean, on a first try and on a retry."""

from collections.abc import Sequence
from typing import Literal

from relay import naming
from relay.db.sql import Db, Sql
from relay.entries import text
from relay.errors import Code, CommandError
from relay.hashing import digest
from relay.mcp.choosing import Unclear
from relay.mcp.seat import Seat
from relay.presence.schemas import Participant

_PINGED = Sql("""
    SELECT CAST(ping AS text[]) FROM entries
    WHERE author_session_id = :session_id AND room_id = :room_id AND key_hash = :key_hash
""")


async def _pinged(db: Db, room_id: str, session_id: str, key: str) -> list[str]:
    text.check_text("idempotency_key", key, text.KEY_BYTES)
    return list(await _PINGED.value(db, room_id=room_id, session_id=session_id, key_hash=digest(key)) or ())


def _resolve(typed: Sequence[str], present: list[Participant], own: str) -> list[str] | Literal["all"]:
    try:
        return naming.resolve(typed, present, own)
    except CommandError as error:
        raise Unclear(Code.INVALID_RECIPIENT, str(error)) from None


async def recipients(seat: Seat, typed: Sequence[str], key: str | None) -> list[str] | Literal["all"]:
    """A retry must repeat the first try's ids, which the names may no longer give."""
    own = await seat.session_id()
    if not typed:
        return []
    present = await seat.present()
    first = await seat.call.read(_pinged, seat.room.room_id, own, key) if key else []
    if first and naming.EVERYONE in map(naming.name_key, typed):
        return "all"
    if not set(first) <= {each["session_id"] for each in present}:
        return first
    try:
        return _resolve(typed, present, own)
    except Unclear:
        if first:
            return first
        raise
