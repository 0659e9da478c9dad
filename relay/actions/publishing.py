"""Publishing an entry."""

from relay.db.sql import Db
from relay.entries import guard, writing
from relay.entries.schemas import Entry, Event
from relay.presence import standing


async def publish(
    db: Db, credential: bytes, room_id: str, session_id: str, event: Event, *, after: int | None = None
) -> Entry:
    """With `after`, the last entry that its author has read, the post is guarded."""
    draft = await writing.prepare(db, credential, room_id, session_id, event)
    if not isinstance(draft, writing.Draft):
        return draft
    if after is not None:
        await guard.check_read(db, room_id, draft.placement.thread_id, session_id, after)
    if draft.facts["standing_ms"]:
        await standing.renew(db, room_id, session_id)
    return await writing.append(db, room_id, draft.author, draft.post, draft.placement)
