"""A room's pins. A pin holds no text, so it shows its entry as that is now."""

from typing import cast

from relay.server.access.presence import display_name
from relay.server.messages.entries import events
from relay.server.messages.history.operations import AUTHOR
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.work.pins.schemas import PIN_CHARACTERS, Pin

# Whether `room` may have any, for a statement that is run anyway.
ANY = "EXISTS (SELECT FROM pins WHERE room_id = room.room_id)"


def _kept(entry_id: str) -> str:
    """The entry, unless retention has begun to remove its thread."""
    return f"""
        SELECT thread_id, left(content, {PIN_CHARACTERS + 1}) AS text, redacted_at, by_person,
            author_session_id, {AUTHOR}, {events.OF_ENTRY} AS event
        FROM entries entry WHERE room_id = :room_id AND entry_id = {entry_id}
            AND NOT (SELECT expired FROM threads WHERE room_id = :room_id AND thread_id = entry.thread_id)
        LIMIT 1
    """


ENTRY = Sql(_kept(":entry_id"))
_OF_ROOM = Sql(f"""
    SELECT pin_id, entry_id, pinned_by, pinned_by_session_id, pinned_at, entry.*
    FROM pins pin, LATERAL ({_kept("pin.entry_id")}) entry WHERE room_id = :room_id AND redacted_at IS NULL
""")


def text_of(row: Row) -> tuple[str, bool]:
    """What a pin shows of its entry, and whether there is more."""
    text = events.before_directions(row["text"], row["event"])
    return text[:PIN_CHARACTERS], len(text) > PIN_CHARACTERS


def _shown(row: Row) -> Pin:
    pin = {name: value for name, value in row.items() if name in Pin.__annotations__}
    pin["text"], pin["is_cut"] = text_of(row)
    return cast(Pin, pin | {"author_display_name": display_name.of_author(dict(row))})


async def of_room(db: Db, room_id: str) -> list[Pin]:
    """For a caller that is already authorised."""
    return sorted(map(_shown, await _OF_ROOM.rows(db, room_id=room_id)), key=lambda each: -each["pin_id"])
