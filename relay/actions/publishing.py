"""Publishing an entry."""

from relay.db.sql import Db
from relay.entries import writing
from relay.entries.schemas import Entry, Event


async def publish(db: Db, credential: bytes, room_id: str, session_id: str, event: Event) -> Entry:
    draft = await writing.prepare(db, credential, room_id, session_id, event)
    if not isinstance(draft, writing.Draft):
        return draft
    return await writing.append(db, room_id, draft.author, draft.post, draft.placement)
