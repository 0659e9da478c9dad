"""Keeping what each participant has changed, until it is settled or a day has passed."""

from relay.server.access.presence.access import OWN_SESSION, SESSION_ACCESS, check_own_session
from relay.server.access.rooms.access import CALLER, lock_as_member
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind
from relay.server.work.overlaps.schemas import ChangeReport
from relay.shared.overlaps import KEPT_SECONDS, MOST_KEYS, RENEW_SECONDS, REPOSITORY_DIGITS

TOPIC = "overlaps"
SETS_PER_MACHINE = 64

_OWN = Sql(f"SELECT {SESSION_ACCESS}, machine.machine_id, session.title FROM {OWN_SESSION} WHERE {CALLER}")
_OF_MACHINE = "SELECT set_id FROM change_sets WHERE room_id = :room_id AND machine_id = :machine_id"
_SETTLE = Sql(f"""
    DELETE FROM changed_files
    WHERE set_id = ANY (ARRAY({_OF_MACHINE} AND checkout = :checkout)) AND file = ANY (:files)
""")
_KEEP = Sql(f"""
    INSERT INTO change_sets
        (room_id, session_id, checkout, machine_id, title, repositories, built_on, expires_at)
    VALUES (:room_id, :session_id, :checkout, :machine_id, :title, :repositories, :built_on,
        relay_now() + {(KEPT_SECONDS + RENEW_SECONDS) * 1000})
    ON CONFLICT (room_id, session_id, checkout) DO UPDATE SET machine_id = excluded.machine_id,
        title = excluded.title, repositories = excluded.repositories, built_on = excluded.built_on,
        expires_at = excluded.expires_at
    RETURNING set_id, built_on IS DISTINCT FROM (
        SELECT built_on FROM change_sets
        WHERE room_id = :room_id AND session_id = :session_id AND checkout = :checkout
    )
""")
_STORED = Sql("SELECT file, version FROM changed_files WHERE set_id = :set_id")
_REMOVE = Sql("DELETE FROM changed_files WHERE set_id = :set_id AND file = ANY (:files)")
_ADD = Sql("""
    INSERT INTO changed_files (set_id, file, version)
    SELECT :set_id, * FROM unnest(CAST(:files AS text[]), CAST(:versions AS text[]))
""")
_DROP_OLDEST = Sql(f"""
    DELETE FROM change_sets
    WHERE set_id = ANY (ARRAY({_OF_MACHINE} ORDER BY expires_at DESC OFFSET {SETS_PER_MACHINE}))
""")

_EXPIRED = "SELECT set_id FROM change_sets WHERE expires_at <= relay_now()"
FIND_EXPIRED = queue.finder_of_any(Kind.FORGET_CHANGED_FILES, _EXPIRED)
_FORGET = Sql(
    f"DELETE FROM change_sets WHERE set_id = ANY (ARRAY({_EXPIRED} LIMIT 5 FOR UPDATE SKIP LOCKED))"
)


async def own_session(db: Db, credential: bytes, room_id: str, session_id: str) -> Row:
    return check_own_session(
        await _OWN.row(db, credential=credential, room_id=room_id, session_id=session_id)
    )


async def store(db: Db, credential: bytes, room_id: str, session_id: str, report: ChangeReport) -> None:
    await lock_as_member(db, credential, room_id)
    own = await own_session(db, credential, room_id, session_id)
    place = {"room_id": room_id, "machine_id": own["machine_id"], "checkout": report.checkout}
    changed = report.settled and await _SETTLE.run(db, **place, files=report.settled)
    if report.files is not None:
        wanted = {each.file: each.version for each in report.files}
        repositories = sorted({each[:REPOSITORY_DIGITS] for each in wanted})[:MOST_KEYS]
        kept = {"title": own["title"], "repositories": repositories, "built_on": report.built_on}
        set_id, has_moved = await _KEEP.one(db, **place, **kept, session_id=session_id)
        changed = changed or has_moved
        stored = {row["file"]: row["version"] for row in await _STORED.rows(db, set_id=set_id)}
        if stored != wanted:
            await _REMOVE.run(db, set_id=set_id, files=[file for file, _ in stored.items() - wanted.items()])
            new = dict(wanted.items() - stored.items())
            await _ADD.run(db, set_id=set_id, files=list(new), versions=list(new.values()))
            changed = True
        await _DROP_OLDEST.run(db, **place)
    if changed:
        hints.note(room_id, TOPIC)


async def forget_expired(db: Db, job: Job) -> bool:
    return await _FORGET.run(db) > 0
