"""Presence, with what it does to deliveries, policies and rounds."""

from collections.abc import Collection

from relay.server.access.key_credential import key_of, without_key
from relay.server.access.machines.operations import ByMachine
from relay.server.access.presence import operations as presence
from relay.server.access.presence import standing
from relay.server.access.presence.heartbeats import Heard, Heartbeat, Renewal
from relay.server.access.presence.schemas import Lease
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import lock_as_member, require_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import deliveries
from relay.server.messages.outbox import unsubscribe
from relay.server.participants import end_keys
from relay.server.platform.db.sql import Db
from relay.server.platform.jobs.queue import Job
from relay.server.platform.rate_limit import Allowance
from relay.server.work.moderation import policy
from relay.server.work.pins import gateways as pins
from relay.server.work.rounds import close
from relay.server.work.tasks import watch


async def show_presence(
    db: Db, beat: Heartbeat, lease_seconds: int, claims: Allowance, *, unchanged: bool
) -> Lease:
    """For presence that was not renewed at once: it has changed, or its room was locked."""
    room = await lock_as_member(db, beat.credential, beat.room_id)
    if unchanged:
        [heard] = await Renewal(lease_seconds)(db, [beat])
        if isinstance(heard, Heard) and heard.expires_at:
            return {"expires_at": heard.expires_at}
    replaced = await presence.replace(room, beat, lease_seconds)
    if replaced.new_claims:
        claims.take(beat.credential, replaced.new_claims)
    await sessions_left(room, replaced.gone)
    await pins.catch_up(room)
    return {"expires_at": replaced.expires_at}


async def end_standing(db: Db, credential: bytes, room_id: str, session_id: str) -> None:
    room = await lock_as_member(db, credential, room_id)
    machine_id = await require_member(db, credential, room_id)
    by = ByMachine(machine_id, key_of(credential))
    opened = await end_keys.of_machine(room, by, machine_id, session_id)
    await sessions_left(room, [*opened, *await standing.end(room, without_key(credential), session_id)])


async def sessions_left(room: LockedRoom, session_ids: Collection[str]) -> None:
    if session_ids:
        await unsubscribe.end_of_sessions(room, session_ids)
        await deliveries.abandon(room, session_ids)
        await policy.open_if_director_left(room, session_ids)
        await close.settle_room(room)
        await watch.sessions_left(room, session_ids)


async def abandon_more(db: Db, job: Job) -> bool:
    room_id, session_id, until = job.subject.split()
    room = await rooms.lock(db, room_id)
    if room is None or room.deleted:
        return False
    more = await deliveries.abandon_until(room, session_id, int(until))
    if not more:
        await close.settle_room(room)
    return more
