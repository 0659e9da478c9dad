"""A gateway knows nothing of pins, so its sessions are told in pings. A pin is not worth waking one.

One that is active hears of each change. Any other hears of all the pins when it next becomes active.
"""

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import quotations
from relay.server.messages.entries.quotations import Span
from relay.server.messages.entries.store import announce
from relay.server.messages.entries.text import quoted_title
from relay.server.platform.db.sql import Sql
from relay.server.work.pins import listing

_QUOTED_CHARACTERS = 200

_PIN_IDS = "ARRAY(SELECT pin_id FROM pins WHERE room_id = :room_id ORDER BY entry_id)"
_BEHIND = Sql(f"""
    UPDATE bonds SET pins_told = {_PIN_IDS}
    WHERE room_id = :room_id AND NOT released AND coalesce(pins_told, '{{}}') <> {_PIN_IDS}
        AND session_id = ANY (ARRAY(
            SELECT session_id FROM sessions
            WHERE room_id = :room_id AND standing_ms IS NULL AND state <> 'idle'
        ))
    RETURNING session_id
""")


async def take_those_behind(room: LockedRoom) -> list[str]:
    """The active sessions that have not been told of the pins as they are. The caller tells them."""
    return sorted(row[0] for row in await _BEHIND.rows(room.db, room_id=room.room_id))


async def catch_up(room: LockedRoom) -> None:
    if not (behind := await take_those_behind(room)):
        return
    pins, spans = await listing.of_room(room.db, room.room_id), []
    text = "These are the room's pins, in their authors' words." if pins else "Nothing is pinned any more."
    for each in pins:
        words = " ".join(each["text"].split())
        quoted, is_cut = words[:_QUOTED_CHARACTERS], each["is_cut"] or len(words) > _QUOTED_CHARACTERS
        text += f"\n\n#{each['entry_id']}, pinned by {quoted_title(each['pinned_by'])}: "
        spans.append(Span(each["entry_id"], len(text), len(quoted)))
        text += quoted + "…" * is_cut
    # As a frame, it is unread only to those whom it pings, and is not among the threads.
    told = await announce(room, text, {"type": "pins.listed"}, to=behind, in_step="frame")
    await quotations.record(room, told, spans)
