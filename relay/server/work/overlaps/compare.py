"""Finding the files that two participants have both changed."""

import hashlib

import orjson

from relay.server.access.presence.display_name import full_name
from relay.server.access.rooms.access import require_member
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.overlaps.report import own_session
from relay.server.work.overlaps.schemas import Overlap, OverlapNews, SharedFile
from relay.shared.overlaps import MOST_HASHES, REPOSITORY_DIGITS

_MOST_PAIRS = 100

# Those of machines that are still members.
_SETS = """
    sets AS MATERIALIZED (
        SELECT kept.*, machine.name AS machine_name FROM change_sets kept
        JOIN members member ON member.room_id = kept.room_id AND member.machine_id = kept.machine_id
        JOIN machines machine ON machine.machine_id = kept.machine_id
        WHERE kept.room_id = :room_id AND kept.expires_at > relay_now()
    )
"""
# A borrowed name has a new session each time, and is still the same agent.
# A version that the other has built on is merged, although its author may not have fetched that.
_PAIRS = """
    sets mine JOIN sets theirs ON theirs.checkout <> mine.checkout AND theirs.session_id <> mine.session_id
        AND (theirs.machine_id, theirs.title) <> (mine.machine_id, mine.title)
        AND theirs.repositories && mine.repositories
    CROSS JOIN LATERAL (
        SELECT file FROM changed_files own JOIN changed_files other USING (file)
        WHERE own.set_id = mine.set_id AND other.set_id = theirs.set_id
            AND other.version NOT IN (SELECT unnest(mine.built_on))
            AND own.version NOT IN (SELECT unnest(theirs.built_on))
        OFFSET 0
    ) shared
"""
_SHARED = Sql(f"""
    WITH {_SETS} SELECT file, theirs.machine_name, theirs.title FROM {_PAIRS}
    WHERE mine.session_id = :session_id AND mine.checkout = :checkout
    ORDER BY file, theirs.set_id LIMIT {MOST_HASHES}
""")
_REPOSITORIES = Sql(f"""
    WITH {_SETS} SELECT DISTINCT unnest(repositories) FROM sets WHERE checkout <> :checkout ORDER BY 1
""")
_COUNTS = Sql(f"""
    WITH {_SETS}
    SELECT mine.machine_name, mine.title, theirs.machine_name, theirs.title, count(DISTINCT file) AS files
    FROM {_PAIRS} WHERE (mine.machine_name, mine.title, mine.machine_id)
        < (theirs.machine_name, theirs.title, theirs.machine_id)
    GROUP BY 1, 2, 3, 4, left(file, {REPOSITORY_DIGITS}) ORDER BY files DESC, 1, 2, 3, 4 LIMIT {_MOST_PAIRS}
""")


async def news(db: Db, credential: bytes, room_id: str, session_id: str, checkout: str) -> OverlapNews:
    await own_session(db, credential, room_id, session_id)
    place = {"room_id": room_id, "session_id": session_id, "checkout": checkout}
    shared: list[SharedFile] = [
        {"file": file, "name": full_name(machine_name, title)}
        for file, machine_name, title in await _SHARED.rows(db, **place)
    ]
    repositories = [row[0] for row in await _REPOSITORIES.rows(db, **place)]
    tag = hashlib.blake2s(orjson.dumps([shared, repositories]), digest_size=12).hexdigest()
    return {"tag": tag, "shared": shared, "repositories": repositories}


async def in_room(db: Db, credential: bytes, room_id: str) -> list[Overlap]:
    await require_member(db, credential, room_id)
    # Two may have hashed the same files under several keys, so only their largest count is taken.
    counts = dict[tuple[str, str], int]()
    for row in await _COUNTS.rows(db, room_id=room_id):
        counts.setdefault((full_name(row[0], row[1]), full_name(row[2], row[3])), row["files"])
    return [{"names": list(names), "files": files} for names, files in counts.items()]
