from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, cast

from relay.server.access.audit.operations import Action, Actor, record
from relay.server.access.key_credential import ITS_KEYS
from relay.server.access.machines.operations import noting_seen
from relay.server.access.presence.access import LIVE, not_own_session
from relay.server.access.presence.heartbeats import Heartbeat, shown_title
from relay.server.access.presence.schemas import ListedSession
from relay.server.access.rooms.access import ACCESS, CALLER, MEMBERSHIP, check_member, require_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.platform.db import disk, hints
from relay.server.platform.db.sql import Db, Sql
from relay.shared.errors import Code, Refusal

SESSIONS_PER_ROOM = 256

# The author of the entries that the relay itself writes. No machine can show it, so it is never listed.
RELAY_SESSION = "00000000-0000-4000-8000-00000000c0de"
RELAY_TITLE = "Moderator"


class Shown(NamedTuple):
    session_id: str
    title: str
    state: str
    wake_allowed: bool


@dataclass(frozen=True, slots=True)
class Replaced:
    expires_at: int
    # Sessions that were dropped or gave way.
    gone: Collection[str] = ()
    new_claims: int = 0


_OWN = "room_id = :room_id AND machine_id = :machine_id"
_CURRENT = Sql(f"""
    SELECT {ACCESS}, machine.machine_id, relay_now() AS now, ARRAY(
        SELECT session_id FROM sessions
        WHERE room_id = room.room_id AND machine_id = machine.machine_id AND standing_ms IS NULL
    ) AS shown
    FROM {MEMBERSHIP} WHERE {CALLER}
""")
SEEN = Sql(noting_seen(":machine_id"))
_CLAIM = Sql("""
    WITH clash AS MATERIALIZED (
        SELECT EXISTS (
            SELECT FROM unnest(CAST(:ids AS uuid[])) wanted WHERE :machine_id <> (
                SELECT machine_id FROM bonds WHERE room_id = :room_id AND session_id = wanted AND NOT released
            )
        ) AS taken, EXISTS (
            SELECT FROM sessions WHERE room_id = :room_id AND session_id = ANY (:ids)
                AND (standing_ms IS NULL) <> (CAST(:standing_ms AS bigint) IS NULL)
        ) AS other_kind
    ), claimed AS (
        INSERT INTO bonds (machine_id, room_id, session_id)
        SELECT :machine_id, :room_id, unnest(CAST(:ids AS uuid[])) FROM clash WHERE NOT (taken OR other_kind)
        ON CONFLICT (machine_id, room_id, session_id)
        DO UPDATE SET released = false, person = false, dismissed_as = NULL, review_at = 0
        WHERE bonds.released OR bonds.dismissed_as IS NOT NULL
        RETURNING session_id
    )
    SELECT *, (SELECT count(*) FROM sessions WHERE room_id = :room_id AND session_id <> ALL (:ids)),
        (SELECT count(*) FROM claimed)
    FROM clash
""")
_GIVE_WAY = Sql(f"""
    DELETE FROM sessions WHERE room_id = :room_id AND session_id = ANY (ARRAY(
        SELECT session_id FROM sessions session WHERE room_id = :room_id AND NOT {LIVE}
            AND NOT EXISTS (SELECT FROM {ITS_KEYS})
        ORDER BY expires_at, session_id LIMIT :needed
    ))
    RETURNING session_id
""")
_DROP = Sql("DELETE FROM sessions WHERE room_id = :room_id AND session_id = ANY (:ids)")
_SHOW = Sql("""
    INSERT INTO sessions (
        room_id, machine_id, expires_at, standing_ms, inbox_after, session_id, title, state, wake_allowed,
        person
    )
    SELECT room.room_id, :machine_id, :expires_at, :standing_ms, room.last_entry_id, shown.*, (
        SELECT person FROM bonds
        WHERE machine_id = :machine_id AND room_id = :room_id AND session_id = shown.session_id
    )
    FROM rooms room, unnest(
        CAST(:ids AS uuid[]), CAST(:titles AS text[]), CAST(:states AS text[]), CAST(:wakes AS boolean[])
    ) shown (session_id)
    WHERE room.room_id = :room_id
    ON CONFLICT (room_id, session_id) DO UPDATE SET title = excluded.title, state = excluded.state,
        wake_allowed = excluded.wake_allowed, expires_at = excluded.expires_at,
        standing_ms = excluded.standing_ms, active_at = CASE
            WHEN sessions.standing_ms IS NULL AND sessions.state <> 'idle'
            THEN least(sessions.expires_at, relay_now()) ELSE sessions.active_at
        END
""")
_LIST = Sql(f"""
    SELECT session_id, title, state FROM sessions session
    WHERE room_id = :room_id AND {LIVE} AND state <> 'idle'
    ORDER BY session_id
""")
_IS_PERSON = Sql(f"SELECT person FROM bonds WHERE {_OWN} AND session_id = :session_id")
_MARK = Sql("""
    WITH marked AS (
        UPDATE sessions SET person = :person WHERE room_id = :room_id AND session_id = :session_id
    )
    UPDATE bonds SET person = :person WHERE room_id = :room_id AND session_id = :session_id AND NOT released
""")
_COUNT_OWN = Sql(f"SELECT count(*) FROM sessions session WHERE {_OWN} AND {LIVE} AND session_id = ANY (:ids)")


async def replace(room: LockedRoom, beat: Heartbeat, lease_seconds: int) -> Replaced:
    """Replace a machine's sessions in a room, and lease them."""
    current = check_member(await _CURRENT.row(room.db, credential=beat.credential, room_id=room.room_id))
    expires_at = current["now"] + lease_seconds * 1000
    shown = [
        Shown(each["session_id"], shown_title(each["title"]), each["state"], each["wake_allowed"])
        for each in beat.sessions
    ]
    dropped = list(set(current["shown"]) - {each.session_id for each in shown})
    await drop(room, dropped)
    return await show(room, current["machine_id"], shown, expires_at, dropped=dropped)


async def drop(room: LockedRoom, session_ids: list[str]) -> None:
    if session_ids:
        await _DROP.run(room.db, room_id=room.room_id, ids=session_ids)
        hints.note(room.room_id, hints.ROSTER)


async def show(
    room: LockedRoom,
    machine_id: str,
    shown: Collection[Shown],
    expires_at: int,
    standing_ms: int | None = None,
    *,
    dropped: list[str],
) -> Replaced:
    """Lease these sessions to the machine. Lapsed ones give way, and are gone along with `dropped`."""
    if not shown:
        return Replaced(expires_at, dropped)
    ids, titles, states, wakes = zip(*shown, strict=True)
    owner = {"room_id": room.room_id, "machine_id": machine_id, "ids": ids, "standing_ms": standing_ms}
    taken, other_kind, others, new_claims = await _CLAIM.one(room.db, **owner)
    if RELAY_SESSION in ids or taken:
        raise Refusal(Code.CONFLICT, "A session_id belongs to another machine in this room.")
    if other_kind:
        raise Refusal(Code.CONFLICT, "A session is kept either by presence or as a standing participant.")
    if new_claims:
        disk.check_room(disk.Use.ESSENTIALS)
    hints.note(room.room_id, hints.ROSTER)
    await _SHOW.run(room.db, **owner, expires_at=expires_at, titles=titles, states=states, wakes=wakes)
    needed = others + len(ids) - SESSIONS_PER_ROOM
    gave_way = await _GIVE_WAY.rows(room.db, room_id=room.room_id, needed=needed) if needed > 0 else []
    if len(gave_way) < needed:
        raise Refusal(Code.CAPACITY, f"A room can have {SESSIONS_PER_ROOM} live sessions. Show fewer.")
    return Replaced(expires_at, dropped + [row["session_id"] for row in gave_way], new_claims)


async def mark_person(room: LockedRoom, by: Actor, session_id: str, person: bool) -> None:
    subject = {"room_id": room.room_id, "session_id": session_id, "person": person}
    await _MARK.run(room.db, **subject)
    await record(room.db, by, Action.SESSION_PERSON, room.tenant_id, **subject)
    hints.note(room.room_id, hints.ROSTER, hints.inbox_of(session_id))


async def is_person(room: LockedRoom, machine_id: str, session_id: str) -> bool:
    """Its session claim knows, even once the session has left the room."""
    ids = {"room_id": room.room_id, "machine_id": machine_id, "session_id": session_id}
    return bool(await _IS_PERSON.value(room.db, **ids))


async def require_own(db: Db, room_id: str, machine_id: str, session_ids: set[str]) -> None:
    owned = await _COUNT_OWN.value(db, room_id=room_id, machine_id=machine_id, ids=list(session_ids))
    if owned != len(session_ids):
        raise not_own_session()


async def listed(db: Db, credential: bytes, room_id: str) -> list[ListedSession]:
    await require_member(db, credential, room_id)
    return [cast(ListedSession, dict(row)) for row in await _LIST.rows(db, room_id=room_id)]
