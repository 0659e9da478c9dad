"""Whom a caller's names mean, on a first try and on a retry."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from relay import naming
from relay.db.sql import Db, Sql
from relay.entries import text
from relay.errors import Code, CommandError
from relay.hashing import digest
from relay.mcp.choosing import Unclear
from relay.mcp.seat import Seat

_PINGED = Sql("""
    SELECT CAST(ping AS text[]) FROM entries
    WHERE author_session_id = :session_id AND room_id = :room_id AND key_hash = :key_hash
""")


async def _pinged(db: Db, room_id: str, session_id: str, key: str) -> list[str]:
    text.check_text("idempotency_key", key, text.KEY_BYTES)
    return list(await _PINGED.value(db, room_id=room_id, session_id=session_id, key_hash=digest(key)) or ())


def _resolve(
    typed: Sequence[str], present: Sequence[Mapping[str, Any]], own: str
) -> list[str] | Literal["all"]:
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


async def round_members(seat: Seat, typed: Sequence[str], key: str | None) -> list[str]:
    """Sorted, as they are stored, so that a retry repeats them. `all` means those whom it pings in a post."""
    named = await recipients(seat, typed, key)
    if named != "all":
        return sorted(named)
    own = await seat.session_id()
    first = await seat.call.read(_pinged, seat.room.room_id, own, key) if key else []
    active = (each["session_id"] for each in await seat.present() if each["state"] != "idle")
    return first or sorted(each for each in active if each != own)


def one(typed: str, sessions: Sequence[Mapping[str, Any]]) -> str:
    """A single session, which may be the caller's own."""
    if naming.name_key(typed) in (naming.EVERYONE, naming.PEOPLE):
        raise Unclear(Code.INVALID_RECIPIENT, "Name one session, not a group.")
    return _resolve([typed], sessions, "")[0]
