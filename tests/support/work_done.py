"""What an operation asks of Postgres, counted, so that a test can compare two sizes without a clock."""

import asyncio
from collections import Counter
from contextlib import nullcontext

from relay.server.platform.db.pool import Database

# How the small tables are read may change whenever Postgres analyses them.
GROWING = ("entries", "deliveries", "seats", "marker_gaps")
# Of this connection alone, and up to date within a transaction.
_ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_tuples_fetched(oid))::bigint
    FROM pg_class LEFT JOIN pg_index ON indexrelid = oid
    WHERE coalesce(indrelid, oid) = ANY ($1::text[]::regclass[])
"""


class _Counting:
    def __init__(self, db, counts):
        self._db, self._counts = db, counts

    def transaction(self):
        """It is in one already."""
        return nullcontext()

    def __getattr__(self, name):
        method = getattr(self._db, name)
        if name not in ("fetch", "fetchmany", "execute"):
            return method

        async def counted(*arguments):
            found = await method(*arguments)
            rows = [] if name == "execute" else found
            self._counts.update(statements=1, bytes=sum(len(repr(tuple(row))) for row in rows))
            return found

        return counted


def work_done(database, *operations, tables=GROWING):
    """The `statements`, `rows` read and `bytes` returned. Each operation takes a `Db`, and is committed."""
    counts = Counter()

    async def measure(db, operation):
        before = await db.fetchval(_ROWS_READ, tables)
        await operation(_Counting(db, counts))
        counts.update(rows=await db.fetchval(_ROWS_READ, tables) - before)

    async def run():
        pool = Database(database.url, 1)
        try:
            for operation in operations:
                deadline = asyncio.get_running_loop().time() + 60
                await pool.write(lambda db, each=operation: measure(db, each), deadline=deadline)
        finally:
            await pool.close()

    asyncio.run(run())
    return counts
