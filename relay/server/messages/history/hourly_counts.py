"""How many entries each tenant wrote in each recent hour. Housekeeping counts them, so a publish need not."""

from relay.server.access.tenants.operations import Admin
from relay.server.messages.history.schemas import Tally
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind

_HOUR_MS = 3_600_000
_HOURS = 14 * 24

_THIS_HOUR = f"relay_now() / {_HOUR_MS} * {_HOUR_MS}"
FIND_UNTALLIED = queue.finder_of_any(Kind.TALLY_ENTRIES, "SELECT FROM rooms WHERE appended > tallied")
# A room that is locked is counted next time.
_COUNT = Sql(f"""
    WITH due AS (
        SELECT room_id, tenant_id, appended, appended - tallied AS entries FROM rooms WHERE appended > tallied
        LIMIT 500 FOR NO KEY UPDATE SKIP LOCKED
    ), counted AS (
        UPDATE rooms SET tallied = due.appended FROM due WHERE rooms.room_id = due.room_id
    ), forgotten AS (
        DELETE FROM tallies WHERE hour < relay_now() - {_HOURS * _HOUR_MS}
    ), added AS (
        INSERT INTO tallies (hour, tenant_id, entries)
        SELECT {_THIS_HOUR}, tenant_id, sum(entries) FROM due GROUP BY tenant_id
        ON CONFLICT (hour, tenant_id) DO UPDATE SET entries = tallies.entries + excluded.entries
    )
    SELECT count(*) = 500 FROM due
""")
_RECENT = Sql(f"""
    SELECT hour, sum(entries)::bigint FROM (
        SELECT hour, tenant_id, entries FROM tallies
        UNION ALL
        SELECT {_THIS_HOUR}, tenant_id, appended - tallied FROM rooms WHERE appended > tallied
    ) tally
    WHERE tenant_id = coalesce(:tenant_id, tenant_id) AND tenant_id = coalesce(:reach, tenant_id)
    GROUP BY hour
""")


async def tally_entries(db: Db, job: Job) -> bool:
    return bool(await _COUNT.value(db))


async def recent(db: Db, admin: Admin, tenant_id: str | None) -> list[Tally]:
    counts = {row[0]: row[1] for row in await _RECENT.rows(db, tenant_id=tenant_id, reach=admin.tenant_id)}
    now = await NOW.value(db) // _HOUR_MS
    hours = (hour * _HOUR_MS for hour in range(now - _HOURS + 1, now + 1))
    return [{"hour": hour, "entries": counts.get(hour, 0)} for hour in hours]
