"""A machine's standing participants in a room, lapsed ones too: finding one by name, and keeping it."""

from typing import NamedTuple
from uuid import uuid4

from relay.server.access.key_credential import acts_as, key_of
from relay.server.access.presence import standing
from relay.server.access.presence.access import LIVE, not_own_session
from relay.server.access.presence.schemas import Lease, Standing
from relay.server.access.rooms.access import lock_as_member, require_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.access.tenants.operations import SERVER
from relay.server.messages.entries import text
from relay.server.participants import dismissals, end_keys, presence, read_marker
from relay.server.participants.schemas import Entered, Entrance
from relay.server.platform.db.sql import Db, Sql
from relay.shared.names import name_key

_OWN = Sql(f"""
    SELECT session_id, title, standing_ms / 1000, {standing.FRESH}, {LIVE}
    FROM sessions session WHERE room_id = :room_id AND machine_id = :machine_id AND standing_ms IS NOT NULL
    ORDER BY title
""")


class OwnName(NamedTuple):
    session_id: str
    name: str
    lease_seconds: int
    fresh: bool
    live: bool


async def of_machine(db: Db, credential: bytes, room_id: str) -> list[OwnName]:
    """A key has only its own."""
    machine_id = await require_member(db, credential, room_id)
    rows = await _OWN.rows(db, room_id=room_id, machine_id=machine_id)
    return [OwnName(*row) for row in rows if acts_as(credential, row["session_id"])]


def called(own: list[OwnName], name: str) -> OwnName | None:
    return next((each for each in own if name_key(each.name) == name_key(name)), None)


async def with_id(db: Db, credential: bytes, room_id: str, session_id: str) -> OwnName:
    for each in await of_machine(db, credential, room_id):
        if each.session_id == session_id:
            return each
    raise not_own_session()


async def renew(db: Db, credential: bytes, room_id: str, session_id: str) -> None:
    """Even if it has lapsed. It never brings back one that has left or was dismissed."""
    room = await lock_as_member(db, credential, room_id)
    own = await with_id(db, credential, room_id, session_id)
    await _keep(room, credential, session_id, Standing(name=own.name, lease_seconds=own.lease_seconds))


async def keep(db: Db, credential: bytes, room_id: str, session_id: str, request: Standing) -> Lease:
    return await _keep(await lock_as_member(db, credential, room_id), credential, session_id, request)


async def _keep(room: LockedRoom, credential: bytes, session_id: str, request: Standing) -> Lease:
    if key := key_of(credential):
        renames = name_key(request.name) != name_key(key.name)
        if session_id != key.session_id or (renames and not key.held_by_person):
            raise key.only_itself()
    newcomer = await read_marker.is_newcomer(room, session_id)
    machine_id = await require_member(room.db, credential, room.room_id)
    gone = await standing.in_the_way(room, machine_id, session_id, request)
    opened = await end_keys.of_sessions(room, SERVER, gone)
    kept = await standing.keep(room, machine_id, session_id, request, gone)
    if newcomer:
        await read_marker.start(room, session_id)
    await presence.sessions_left(room, {*kept.gone, *opened})
    return {"expires_at": kept.expires_at}


async def _id_for(room: LockedRoom, credential: bytes, name: str) -> str:
    """A dismissed name still means the participant that had it, or a new id would let it back in."""
    dismissed = await dismissals.of_machine(room.db, credential, room.room_id)
    return next((each for each, had in dismissed.items() if name_key(had) == name_key(name)), str(uuid4()))


async def enter(db: Db, credential: bytes, room_id: str, entrance: Entrance) -> Entered:
    """Renew or create it. The lock makes calls that race with one new name share one participant."""
    room = await lock_as_member(db, credential, room_id)
    if own := called(await of_machine(db, credential, room_id), entrance.name):
        session_id = own.session_id
        request = Standing(name=own.name, lease_seconds=own.lease_seconds, rejoin=entrance.rejoin)
    else:
        session_id = entrance.session_id or await _id_for(room, credential, entrance.name)
        request = Standing(name=entrance.name, rejoin=entrance.rejoin, person=entrance.person)
    await _keep(room, credential, session_id, request)
    if entrance.about is not None:
        if about := " ".join(entrance.about.split()):
            text.check_text("about", about, text.CONTENT_BYTES)
        await standing.set_about(room, session_id, about or None)
    return {"session_id": session_id, "name": " ".join(request.name.split())}
