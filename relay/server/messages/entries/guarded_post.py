"""A guarded post, which is stored only if its author has read all that others wrote before it."""

from relay.server.access.rooms.lock import LockedRoom
from relay.server.platform.db.sql import Sql
from relay.shared.errors import Code, Refusal


def _first_unread(place: str) -> Sql:
    return Sql(f"""
        SELECT entry_id FROM entries WHERE {place} AND entry_id > :after AND author_session_id <> :session_id
        ORDER BY entry_id LIMIT 1
    """)


_IN_ROOM = _first_unread("room_id = :room_id")
_IN_THREAD = _first_unread("thread_id = :thread_id")


async def check_read(room: LockedRoom, thread_id: int | None, session_id: str, after: int) -> None:
    """The lock is why only one of racing posts passes."""
    statement, place = (_IN_THREAD, "thread") if thread_id else (_IN_ROOM, "room")
    unread = await statement.value(
        room.db, room_id=room.room_id, thread_id=thread_id, session_id=session_id, after=after
    )
    if unread:
        raise Refusal(Code.CONFLICT, f"Entry {unread} is newer in this {place}. Read it, then post again.")
