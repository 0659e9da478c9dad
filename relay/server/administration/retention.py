"""Removing threads whose newest entry is older than their tenant's retention, but for what still runs."""

from relay.server.access.rooms import operations as rooms
from relay.server.messages.entries.tables import BY_ACTIVITY
from relay.server.platform.db import disk
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind
from relay.server.work.councils.tables import IS_RUNNING
from relay.server.work.rounds.tables import IS_OPEN

_THREADS = 100
_ENTRIES = 500
_ENTRIES_ON_A_FULL_DISK = 100
_DELIVERIES = 5000

_STILL_RUNNING = f"""(
    ARRAY(SELECT round_id FROM revisions WHERE room_id = room.room_id AND {IS_OPEN})
    || ARRAY(SELECT council_id FROM councils WHERE room_id = room.room_id AND {IS_RUNNING})
)"""
_NO_UNFINISHED_TASK = """(
    SELECT ended_at IS NULL FROM tasks WHERE room_id = room.room_id AND task_id = candidate.thread_id
) IS NOT true"""


def _quiet_for(days: str) -> str:
    return f"last_entry_at < relay_now() - {days} * 86400000::bigint"


def _of_its_council(value: str) -> str:
    """Null for a thread that is no council's step."""
    return f"""(
        SELECT (SELECT {value} FROM threads WHERE room_id = room.room_id AND thread_id = family_id)
        FROM council_steps WHERE thread_id = candidate.thread_id
    )"""


def _oldest(threads: int) -> str:
    """Within a room, entry ids rise with time, so the threads to go are the first by latest activity.

    A council's steps stay for as long as its own thread, because its brief is made from them.
    """
    return f"""
        SELECT place FROM (
            SELECT ctid AS place, * FROM threads candidate WHERE room_id = room.room_id AND {BY_ACTIVITY}
            AND thread_id <> ALL {_STILL_RUNNING} AND (expired OR {_of_its_council("expired")} IS NOT false)
            AND {_NO_UNFINISHED_TASK}
            ORDER BY last_entry_id LIMIT {threads}
        ) thread
        WHERE expired OR ({_quiet_for("tenant.retention_days")} AND tenant.suspended_at IS NULL)
    """


_QUIET = _quiet_for("CAST(:days AS integer)")
_WOULD_GO = f"{_QUIET} AND thread_id <> ALL {_STILL_RUNNING}"
_ROOMS = Sql("SELECT room_id FROM rooms WHERE tenant_id = :tenant_id AND deleted_at IS NULL")
_COUNT_BATCH = Sql(f"""
    SELECT count(*) FILTER (WHERE goes) AS threads, sum(entries) FILTER (WHERE goes)::bigint AS entries,
        CASE WHEN count(*) FILTER (WHERE quiet) = :most THEN max(thread.last_entry_id) END AS next
    FROM rooms room, LATERAL (
        SELECT last_entry_id, entry_count AS entries, {_QUIET} AS quiet,
            {_WOULD_GO} AND {_of_its_council(_WOULD_GO)} IS NOT false AND {_NO_UNFINISHED_TASK} AS goes
        FROM threads candidate WHERE room_id = room.room_id AND {BY_ACTIVITY} AND last_entry_id > :after
        ORDER BY last_entry_id LIMIT :most
    ) thread
    WHERE room.room_id = :room_id
""")
FIND_DUE = queue.finder(
    Kind.APPLY_RETENTION,
    f"""
    SELECT room.room_id AS subject, tenant_id FROM tenants tenant JOIN rooms room USING (tenant_id)
    WHERE tenant.retention_days IS NOT NULL AND room.deleted_at IS NULL AND EXISTS ({_oldest(1)})
    UNION ALL
    SELECT room_id, (SELECT tenant_id FROM rooms WHERE room_id = thread.room_id) FROM threads thread
    WHERE expired AND (SELECT deleted_at IS NULL FROM rooms WHERE room_id = thread.room_id)
    """,
)
# A long thread takes several batches. Marking it first keeps anyone from continuing what is half gone.
_EXPIRE = Sql(f"""
    UPDATE threads SET expired = true WHERE ctid = ANY (ARRAY(
        SELECT due.place FROM tenants tenant JOIN rooms room USING (tenant_id),
            LATERAL ({_oldest(_THREADS)}) due
        WHERE room.room_id = :room_id
    ))
    RETURNING thread_id
""")
_BATCH = Sql(f"""
    SELECT entry_id FROM (
        SELECT entry_id, sum(pings) OVER (ROWS UNBOUNDED PRECEDING) AS deliveries FROM (
            SELECT entry.* FROM unnest(CAST(:thread_ids AS bigint[])) due, LATERAL (
                SELECT entry_id, cardinality(ping) AS pings FROM entries WHERE thread_id = due
                ORDER BY entry_id DESC LIMIT {_ENTRIES}
            ) entry
            LIMIT {_ENTRIES}
        ) candidate
    ) counted
    WHERE deliveries <= {_DELIVERIES}
""")


def _delete(table: str, key: str) -> str:
    return f"""
        DELETE FROM {table} WHERE ctid = ANY (ARRAY(
            SELECT found.ctid FROM unnest(CAST(:entry_ids AS bigint[])) doomed,
            LATERAL (SELECT ctid FROM {table} WHERE room_id = :room_id AND {key} = doomed OFFSET 0) found
        ))
    """


_DELETE_DELIVERIES = Sql(_delete("deliveries", "entry_id"))
# A thread's first entry is the last to go, and takes the thread's row with it.
_DELETE_ENTRIES = Sql(f"""
    WITH gone AS ({_delete("entries", "entry_id")} RETURNING octet_length(content) AS size),
        emptied AS ({_delete("threads", "thread_id")})
    UPDATE rooms SET entry_count = entry_count - (SELECT count(*) FROM gone),
        stored_bytes = stored_bytes - (SELECT coalesce(sum(size), 0) FROM gone)
    WHERE room_id = :room_id
""")


async def count_older(db: Db, tenant_id: str, days: int, batch: int = 1000) -> tuple[int, int, int]:
    """The threads that a retention of `days` would remove now, their entries, and the rooms they are in."""
    threads, entries, touched = 0, 0, set()
    for (room_id,) in await _ROOMS.rows(db, tenant_id=tenant_id):
        after = 0
        while after is not None:
            found = await _COUNT_BATCH.one(db, room_id=room_id, days=days, after=after, most=batch)
            if found["threads"]:
                threads, entries = threads + found["threads"], entries + found["entries"]
                touched.add(room_id)
            after = found["next"]
    return threads, entries, len(touched)


async def apply_retention(db: Db, job: Job) -> bool:
    most = _ENTRIES_ON_A_FULL_DISK if await disk.pace_deletion(db) else _ENTRIES
    room = await rooms.lock(db, room_id := job.subject)
    if room is None or room.deleted:
        return False
    thread_ids = [row[0] for row in await _EXPIRE.rows(db, room_id=room_id)]
    if not thread_ids:
        return False
    entry_ids = [row[0] for row in await _BATCH.rows(db, thread_ids=thread_ids)][:most]
    await _DELETE_DELIVERIES.run(db, room_id=room_id, entry_ids=entry_ids)
    await _DELETE_ENTRIES.run(db, room_id=room_id, entry_ids=entry_ids)
    return True
