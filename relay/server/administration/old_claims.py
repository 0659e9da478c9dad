"""Forgetting the session claims of machines that have left a room, once nothing needs them."""

from relay.server.messages.entries.deliveries import CLAIM_HAS_HISTORY
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind

_AT_ONCE = 1000
_KEPT_MS = 30 * 86_400_000

# A deleted room's claims are its purge's.
_DUE = """
    SELECT ctid AS place, * FROM bonds claim WHERE released AND review_at <= relay_now()
        AND (SELECT deleted_at IS NULL FROM rooms WHERE room_id = claim.room_id)
    ORDER BY review_at
"""
# The OFFSET keeps the order, and with it the index, which EXISTS would drop.
FIND_DUE = queue.finder_of_any(Kind.FORGET_CLAIMS, f"SELECT FROM ({_DUE} OFFSET 0) due")
# One that is in the log stays as long as that, for `retained_history` and for a sealed answer's author. One
# with a marker stays for a while, so that a machine that is invited back reads on from where it was.
_REVIEW = Sql(f"""
    WITH judged AS MATERIALIZED (
        SELECT place, {CLAIM_HAS_HISTORY} OR (review_at = 0 AND (
            SELECT true FROM markers
            WHERE machine_id = claim.machine_id AND room_id = claim.room_id AND session_id = claim.session_id
        )) AS stays
        FROM ({_DUE} LIMIT {_AT_ONCE} FOR UPDATE SKIP LOCKED) claim
    ), kept AS (
        UPDATE bonds SET review_at = relay_now() + {_KEPT_MS}
        WHERE ctid = ANY (ARRAY(SELECT place FROM judged WHERE stays))
    ), forgotten AS (
        DELETE FROM bonds WHERE ctid = ANY (ARRAY(SELECT place FROM judged WHERE stays IS NOT true))
    )
    SELECT count(*) FROM judged
""")


async def forget_more(db: Db, job: Job) -> bool:
    return bool(await _REVIEW.value(db) == _AT_ONCE)
