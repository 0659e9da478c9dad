"""Erasing the masked credentials that a server of the release before left behind."""

from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind

_EXPIRED = "SELECT code_hash FROM hand_overs WHERE expires_at <= relay_now()"
FIND_EXPIRED = queue.finder_of_any(Kind.ERASE_HAND_OVERS, _EXPIRED)
_ERASE_EXPIRED = Sql(f"""
    DELETE FROM hand_overs WHERE code_hash = ANY (ARRAY({_EXPIRED} LIMIT 1000 FOR UPDATE SKIP LOCKED))
""")


async def erase_expired(db: Db, job: Job) -> bool:
    return await _ERASE_EXPIRED.run(db) > 0
