"""Presence, with what it does to deliveries."""

from collections.abc import Collection

from relay.db.sql import Db
from relay.entries import deliveries
from relay.presence import operations as presence
from relay.presence.schemas import Lease, Presence


async def show_presence(db: Db, credential: bytes, room_id: str, request: Presence) -> Lease:
    replaced = await presence.replace(db, credential, room_id, request)
    await sessions_left(db, room_id, replaced.gone)
    return {"expires_at": replaced.expires_at}


async def sessions_left(db: Db, room_id: str, session_ids: Collection[str]) -> None:
    if session_ids:
        await deliveries.abandon(db, room_id, session_ids)
