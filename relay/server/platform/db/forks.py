"""Noticing that the database's history has forked, and moving ids past all that readers may have seen.

A standby that lagged would issue again the ids that it never received, and readers' cursors only rise. So the
database notes which running server it was last written on, and every transaction compares that as it begins.
On another server, the first writer looks at the timeline, which a promotion changes and a restart does not.
"""

import logging
from contextlib import suppress
from weakref import WeakSet

import asyncpg
from sqlalchemy import BigInteger, Boolean, CheckConstraint, Column, Table, Text, true

from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.platform.db.tables import counter, metadata

log = logging.getLogger(__name__)

# No relay issues ids this fast, so the clock is ahead of every id ever issued, even after earlier jumps.
# It reaches the protocol's largest id in 2,800 years. Neither number may ever change downward.
IDS_PER_MS = 100
EPOCH_MS = 1_767_225_600_000  # 2026-01-01, UTC
# More ids than a standby lags by, for a server whose clock is behind the ids that it already has.
_LEAP = 10_000_000

timeline = Table(
    "timeline",
    metadata,
    Column("only_row", Boolean, primary_key=True, server_default=true()),
    Column("server", Text),
    Column("branch", Text),
    counter("forks"),
    Column("forked_at", BigInteger),
    CheckConstraint("only_row", name="only_row"),
)

# The table's own id tells a database from a dump of it that was loaded into the same server.
_TABLE = "CAST(CAST('timeline' AS regclass) AS oid)"
_SERVER = f"concat_ws('/', extract(epoch FROM pg_postmaster_start_time()), {_TABLE})"
# A WAL file's name begins with its timeline. That of pg_control_checkpoint() lags a promotion by minutes.
_BRANCH = Sql(f"""
    SELECT concat_ws('/', system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8), {_TABLE})
    FROM pg_control_system()
""")
_WITHHELD = (
    asyncpg.InsufficientPrivilegeError,
    asyncpg.FeatureNotSupportedError,
    asyncpg.ObjectNotInPrerequisiteStateError,
    asyncpg.UndefinedFunctionError,
)

_IS_SAME_SERVER = f"SELECT FROM timeline WHERE server = {_SERVER}"
_prepared = WeakSet[Db]()
_READ = f"SELECT server = {_SERVER} AS same_server, branch, forks, forked_at FROM timeline"
NOTED = Sql(_READ)
# The lock lets one writer move the ids, while the others wait and draw none.
_LOCK = Sql(f"{_READ} FOR NO KEY UPDATE")
_NOTE = Sql(f"""
    INSERT INTO timeline (server, branch) VALUES ({_SERVER}, :branch)
    ON CONFLICT (only_row) DO UPDATE SET server = excluded.server, branch = excluded.branch
""")
_COUNT = Sql("UPDATE timeline SET forks = forks + 1, forked_at = relay_now() RETURNING forks")


def _moving(sequence: str, highest_stored: str) -> Sql:
    return Sql(f"""
        SELECT CASE WHEN target > last_value THEN setval('{sequence}', target) ELSE last_value END
        FROM {sequence}, greatest(last_value, ({highest_stored})) issued,
            LATERAL (SELECT CASE WHEN :by_clock > issued THEN :by_clock ELSE issued + :leap END) move (target)
    """)


_MOVE_ENTRY_IDS = _moving("entry_ids", "SELECT max(last_entry_id) FROM rooms")
_MOVE_CHANGE_IDS = _moving("changes_change_id_seq", "SELECT max(change_id) FROM changes")


async def begin(db: Db, statements: str, *, own_session: bool) -> None:
    """Begin a transaction with `statements`, in which it is safe to draw ids.

    The check shares their round trip. Once a connection would not do: a pooler's outlives a failover.
    """
    if own_session and db not in _prepared:
        # A pooler may hand on a backend without resetting it.
        with suppress(asyncpg.DuplicatePreparedStatementError):
            await db.execute(f"PREPARE is_same_server AS {_IS_SAME_SERVER}")
        _prepared.add(db)
    check = "EXECUTE is_same_server" if own_session else _IS_SAME_SERVER
    while await db.execute(f"{statements}; {check}") != "SELECT 1":
        facts = await _settle(db)
        await db.execute("COMMIT")
        if facts:
            message = "The database's history has forked, as in a failover, so its ids were moved ahead"
            log.warning(message, extra={"facts": facts})


async def _settle(db: Db) -> dict[str, object] | None:
    noted = await _LOCK.row(db)
    if noted and noted["same_server"]:
        return None
    branch = await adopt(db)
    if noted is None or not differ(noted["branch"], branch):
        return None
    # The WAL holds the move before the note's commit, so no standby has the note without the move.
    ids_above = await move_ids(db, leap=_LEAP)
    return {"was": noted["branch"], "now": branch, "ids_above": ids_above, "forks": await _COUNT.value(db)}


def differ(noted: str | None, present: str | None) -> bool:
    """Where the timeline is withheld, any restart may have been a failover."""
    return present is None or present != noted


async def start(db: Db) -> None:
    """Within a transaction, make the first note if there is none."""
    if await NOTED.row(db) is None:
        await adopt(db)


async def adopt(db: Db) -> str | None:
    """Within a transaction, note that the ids are right for this server. Returns its branch of history."""
    branch = await present_branch(db)
    await _NOTE.run(db, branch=branch)
    return branch


async def move_ids(db: Db, leap: int = 0) -> int:
    """Move entry ids and change ids up to the clock. Returns the id that every new entry is above."""
    by_clock = (await NOW.value(db) - EPOCH_MS) * IDS_PER_MS
    await _MOVE_CHANGE_IDS.value(db, by_clock=by_clock, leap=leap)
    return int(await _MOVE_ENTRY_IDS.value(db, by_clock=by_clock, leap=leap))


async def present_branch(db: Db) -> str | None:
    """Within a transaction. A provider may withhold it."""
    await db.execute("SAVEPOINT branch")
    try:
        return str(await _BRANCH.value(db))
    except _WITHHELD:
        await db.execute("ROLLBACK TO branch")
        return None
