"""Adding a job, leasing it, and noting how a piece of it went."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum, auto

import asyncpg

from relay.server.platform.db.sql import Db, Row, Sql

# It need only last until the piece's transaction has locked the row.
_LEASE_SECONDS = 3
LONGEST_PAUSE_SECONDS = 60
# From this many failures in a row, it is no passing outage.
_FAILING = 3


class Kind(StrEnum):
    CLOSE_ROUND = auto()
    ADVANCE_COUNCIL = auto()
    ABANDON_DELIVERIES = auto()
    RELEASE_CLAIMS = auto()
    FORGET_CLAIMS = auto()
    INDEX_WORDS = auto()
    REINDEX_ROOM = auto()
    PURGE_ROOM = auto()
    APPLY_RETENTION = auto()
    ERASE_INVITATIONS = auto()
    EXPIRE_KEYS = auto()
    ERASE_HAND_OVERS = auto()
    FORGET_CHANGES = auto()
    TALLY_ENTRIES = auto()
    SWEEP_ATTACHMENTS = auto()
    DROP_HAPPENINGS = auto()
    WATCH_TASKS = auto()
    FORGET_CHANGED_FILES = auto()
    TIDY_MARKER = auto()
    PAIR_WORDS = auto()


@dataclass(slots=True)
class Job:
    kind: str
    subject: str
    tenant_id: str | None
    # A piece may move it on.
    position: int
    lease: str


# One piece of a job, in one transaction. It says whether there may be more, and is safe to repeat.
Piece = Callable[[Db, Job], Awaitable[bool]]

# No job is put off for so long, unless the clock has been set back.
_IS_DUE = f"(due_at <= now() OR due_at > now() + interval '{2 * LONGEST_PAUSE_SECONDS} seconds')"
_OWN = "kind = :kind AND subject = :subject AND lease = :lease"
_TENANT = "coalesce(tenant_id::text, '')"

_ADD = Sql("""
    INSERT INTO jobs (kind, subject, tenant_id, position)
    SELECT :kind, unnest(CAST(:subjects AS text[])), :tenant_id, :position ON CONFLICT DO NOTHING
""")
_LEASE = Sql(f"""
    UPDATE jobs SET lease = gen_random_uuid(), due_at = now() + interval '{_LEASE_SECONDS} seconds'
    WHERE (kind, subject) = (
        SELECT kind, subject FROM jobs
        WHERE {_IS_DUE} AND kind = ANY (:kinds) AND {_TENANT} <> ALL (:busy)
        ORDER BY array_position(CAST(:served AS text[]), {_TENANT}) NULLS FIRST,
            kind NOT IN ('{Kind.CLOSE_ROUND}', '{Kind.ADVANCE_COUNCIL}'), due_at
        LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING kind, subject, tenant_id, position, lease
""")
_HOLD = Sql(f"SELECT true FROM jobs WHERE {_OWN} FOR UPDATE")
_FINISH = Sql(f"DELETE FROM jobs WHERE {_OWN}")
# Resting as long as a piece took leaves the database to requests at least half the time.
_GO_ON = Sql(f"""
    UPDATE jobs SET lease = NULL, failures = 0, error = NULL, position = :position,
        due_at = clock_timestamp() + (clock_timestamp() - now())
    WHERE {_OWN}
""")
_BACK_OFF = Sql(f"""
    UPDATE jobs SET lease = NULL, failures = failures + 1, error = :error,
        due_at = now() + least(2 ^ least(failures, 10), {LONGEST_PAUSE_SECONDS}) * interval '1 second'
    WHERE {_OWN}
""")
_FAILING_JOBS = Sql(f"""
    SELECT kind, subject, failures, error FROM jobs WHERE failures >= {_FAILING}
    ORDER BY failures DESC LIMIT 10
""")
TOTALS = f"""
    (SELECT count(*) FROM jobs) AS jobs,
    (SELECT count(*) FROM jobs WHERE failures >= {_FAILING}) AS failing_jobs,
    (SELECT greatest(extract(epoch FROM now() - min(due_at)), 0)::bigint FROM jobs) AS job_delay_seconds
"""
# A request has 4 s, and what it begins by now must end within them.
HAS_TIME = "clock_timestamp() - now() < interval '1 second'"
_HAS_TIME = Sql(f"SELECT {HAS_TIME}")


async def has_time(db: Db) -> bool:
    """Whether a request's transaction may begin more work, or must leave it to a job."""
    return bool(await _HAS_TIME.value(db))


async def add(db: Db, kind: Kind, tenant_id: str, subjects: Sequence[str], position: int = 0) -> None:
    """Call it in the transaction that causes the work. A job that already waits is left as it is."""
    await _ADD.run(db, kind=kind, tenant_id=tenant_id, subjects=subjects, position=position)


async def suggest(db: Db, kind: Kind, tenant_id: str, subject: str) -> None:
    """For a read that a job would make quicker. It must go on while the database takes no writes."""
    with suppress(asyncpg.ReadOnlySQLTransactionError, asyncpg.DiskFullError):
        await add(db, kind, tenant_id, [subject])


def finder(kind: Kind, wanted: str) -> Sql:
    """The statement that adds a job for each `subject` and `tenant_id` that `wanted` selects."""
    return Sql(f"""
        INSERT INTO jobs (kind, subject, tenant_id)
        SELECT '{kind}', subject::text, tenant_id::uuid FROM ({wanted}) wanted
        WHERE NOT EXISTS (SELECT FROM jobs WHERE kind = '{kind}' AND subject = wanted.subject::text)
        LIMIT 1000 ON CONFLICT DO NOTHING
    """)


def finder_of_any(kind: Kind, rows: str) -> Sql:
    """For one job that serves the whole relay, whenever `rows` selects something."""
    return finder(kind, f"SELECT '' AS subject, NULL AS tenant_id WHERE EXISTS ({rows})")


async def lease(db: Db, kinds: Collection[str], served: Sequence[str], busy: Sequence[str]) -> Job | None:
    """Tenants take turns: `served` has the latest last, and those in `busy` are passed over.

    Within a tenant, rounds and councils come first, since somebody waits for them.
    """
    row = await _LEASE.row(db, kinds=list(kinds), served=served, busy=busy)
    return Job(*row) if row else None


async def do_piece(db: Db, job: Job, piece: Piece) -> None:
    """The row's lock keeps others off for as long as the piece takes, and ends with a worker that dies."""
    own = {"kind": job.kind, "subject": job.subject, "lease": job.lease}
    if await _HOLD.value(db, **own):
        # A transaction that loses a race runs again, from where the job was.
        working = Job(job.kind, job.subject, job.tenant_id, job.position, job.lease)
        more = await piece(db, working)
        await (_GO_ON if more else _FINISH).run(db, **own, position=working.position)


async def back_off(db: Db, job: Job, error: str) -> None:
    await _BACK_OFF.run(db, kind=job.kind, subject=job.subject, lease=job.lease, error=error)


async def failing(db: Db) -> list[Row]:
    return await _FAILING_JOBS.rows(db)
