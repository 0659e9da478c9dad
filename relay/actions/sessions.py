"""Presence, with what it does to deliveries, policies and rounds."""

from collections.abc import Collection

from relay.db.sql import Db
from relay.entries import deliveries
from relay.moderation import policy
from relay.presence import operations as presence
from relay.presence import standing
from relay.presence.schemas import Lease, Presence, Standing
from relay.rounds import barrier


async def show_presence(db: Db, credential: bytes, room_id: str, request: Presence) -> Lease:
    replaced = await presence.replace(db, credential, room_id, request)
    await sessions_left(db, room_id, replaced.gone)
    return {"expires_at": replaced.expires_at}


async def keep_standing(db: Db, credential: bytes, room_id: str, session_id: str, request: Standing) -> Lease:
    kept = await standing.keep(db, credential, room_id, session_id, request)
    await sessions_left(db, room_id, kept.gone)
    return {"expires_at": kept.expires_at}


async def end_standing(db: Db, credential: bytes, room_id: str, session_id: str) -> None:
    await sessions_left(db, room_id, await standing.end(db, credential, room_id, session_id))


async def sessions_left(db: Db, room_id: str, session_ids: Collection[str]) -> None:
    if session_ids:
        await deliveries.abandon(db, room_id, session_ids)
        await policy.open_if_director_left(db, room_id, session_ids)
        await barrier.settle_room(db, room_id)
