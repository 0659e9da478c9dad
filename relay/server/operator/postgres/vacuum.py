"""Giving the disk back what deleted rows took, for a superuser of the private Postgres.

A plain VACUUM makes their room reusable within their table, and shortens a file only by its empty end.
"""

import asyncio
from typing import NamedTuple

from relay.server.platform.db.disk import MIB, RESERVE_BYTES, WAL_FILE_BYTES, Disk
from relay.server.platform.db.sql import Db

_PAGE_BYTES = 8192
_WORTH_BYTES = 2 * MIB
# Requests wait while a table is rewritten.
_MOST_REWRITTEN_BYTES = 128 * MIB
_MOST_MOVED_BYTES = 256 * MIB
_CHUNKS_AT_ONCE = 32
_SAMPLED_PAGES = 4096
_CHUNKS = "attachment_chunks"

# What the extension pg_freespacemap defines, but for this connection alone, so that the schema stays ours.
_PREPARE = """
    CREATE FUNCTION pg_temp.free_in_page(regclass, bigint) RETURNS smallint
    AS '$libdir/pg_freespacemap', 'pg_freespace' LANGUAGE C STRICT
"""
# A table with a fill factor is meant to have gaps.
_LARGE = f"""
    SELECT oid::regclass::text, pg_stat_get_dead_tuples(oid) + pg_stat_get_dead_tuples(reltoastrelid) > 0
    FROM pg_class
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace AND reloptions IS NULL
        AND pg_total_relation_size(oid) >= {_WORTH_BYTES}
    ORDER BY pg_total_relation_size(oid)
"""
# A gap counts if any row fits in it. Long values are in a table of their own, the TOAST table.
_MEASURE = f"""
    SELECT pg_table_size(oid), pg_indexes_size(oid), reltoastrelid::regclass::text, (
        SELECT coalesce(sum(free * stride), 0)::bigint
        FROM unnest(ARRAY[owner.oid, nullif(owner.reltoastrelid, 0)]) part,
            LATERAL (SELECT pg_relation_size(part) / {_PAGE_BYTES}) size (pages),
            LATERAL (SELECT pages / {_SAMPLED_PAGES} + 1) sample (stride),
            generate_series(0, pages - 1, stride) page, pg_temp.free_in_page(part, page) free
        WHERE free >= {_PAGE_BYTES // 4}
    )
    FROM pg_class owner WHERE oid = $1::text::regclass
"""
# Nothing in a TOAST row names its owner, but one transaction wrote both. A restore wrote all, in order.
_LAST_CHUNKS = f"""
    WITH last AS MATERIALIZED (
        SELECT DISTINCT chunk_id, xmin::text AS writer FROM {{toast}} WHERE ctid >= $1::text::tid
    )
    SELECT attachment_id, start FROM {_CHUNKS} WHERE xmin::text IN (SELECT writer FROM last)
    ORDER BY ctid DESC LIMIT (SELECT count(*) FROM last)
"""
_WRITE_AGAIN = f"UPDATE {_CHUNKS} SET data = data || '' WHERE attachment_id = $1 AND start = $2"
_LOG_HAS_GROWN = "SELECT sum(size) > pg_size_bytes(current_setting('max_wal_size')) FROM pg_ls_waldir()"


class Table(NamedTuple):
    name: str
    data_bytes: int
    index_bytes: int
    toast: str
    gap_bytes: int

    @property
    def bytes_if_rewritten(self) -> int:
        """An index does not show all its gaps, but a new one is seldom thrice the size of its rows."""
        rows = self.data_bytes - self.gap_bytes
        return rows + min(self.index_bytes * rows // max(self.data_bytes, 1), 3 * rows)

    @property
    def is_bloated(self) -> bool:
        size = self.data_bytes + self.index_bytes
        return size - self.bytes_if_rewritten >= max(_WORTH_BYTES, size // 4)


class Vacuum:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        # How things stood when a table was last made smaller, or that was tried. It is not tried twice.
        self._tried: dict[str, tuple[int, int]] = {}

    async def run(self, db: Db) -> None:
        """On a new connection."""
        await db.execute("SET lock_timeout = '1s'")
        for name, has_dead_rows in await db.fetch(_LARGE):
            if has_dead_rows:
                await db.execute(f"VACUUM (INDEX_CLEANUP ON) {name}")
        if await db.fetchval(_LOG_HAS_GROWN):
            # Postgres removes a file of the log only at a checkpoint, and only once it has moved past it.
            await db.execute("SELECT pg_switch_wal(); CHECKPOINT")
        await db.execute(_PREPARE)
        for name, _ in await db.fetch(_LARGE):
            table = await _measure(db, name)
            if self._tried.get(name) != self._standing(table):
                await (self._close_gaps if name == _CHUNKS else self._rewrite)(db, table)
                before, table = table, await _measure(db, name)
                # While it shrinks there may be more to gain.
                self._tried[name] = (
                    self._standing(table) if table.data_bytes >= before.data_bytes else (-1, -1)
                )
            if name == "entries":
                self._show_gaps(table.gap_bytes >= _WORTH_BYTES)

    def _standing(self, table: Table) -> tuple[int, int]:
        return table.gap_bytes // _WORTH_BYTES, self._disk.free // RESERVE_BYTES

    def _show_gaps(self, has_gaps: bool) -> None:
        if has_gaps:
            self._disk.gaps_sign.touch()
        else:
            self._disk.gaps_sign.unlink(missing_ok=True)

    @property
    def _spare(self) -> int:
        return self._disk.free - RESERVE_BYTES // 2

    async def _close_gaps(self, db: Db, table: Table) -> None:
        """Files may take most of the disk, so no copy would fit. Move the last chunks into the gaps."""
        if table.gap_bytes < _WORTH_BYTES:
            return
        first_page = max(0, table.data_bytes - min(table.gap_bytes, _MOST_MOVED_BYTES)) // _PAGE_BYTES
        last = await db.fetch(_LAST_CHUNKS.format(toast=table.toast), f"({first_page},0)")
        for start in range(0, len(last), _CHUNKS_AT_ONCE):
            await db.execute("CHECKPOINT")  # Or the log would grow by all that is moved.
            if self._spare <= 0:
                break
            async with db.transaction():
                # The sweep finds chunks by their place, and would miss one that moved.
                await db.execute(f"LOCK TABLE {_CHUNKS} IN SHARE ROW EXCLUSIVE MODE")
                await db.executemany(_WRITE_AGAIN, map(tuple, last[start : start + _CHUNKS_AT_ONCE]))
        await db.execute(f"VACUUM (INDEX_CLEANUP ON) {_CHUNKS}")

    async def _rewrite(self, db: Db, table: Table) -> None:
        most = min(self._spare - WAL_FILE_BYTES, _MOST_REWRITTEN_BYTES)
        if not table.is_bloated or table.bytes_if_rewritten > most:
            return
        rewriting = asyncio.ensure_future(db.execute(f"VACUUM FULL {table.name}"))
        # The copy's size is an estimate, and it must not take the log's room.
        while self._spare > 0:
            if (await asyncio.wait([rewriting], timeout=0.02))[0]:
                rewriting.result()
                return
        rewriting.cancel()
        await asyncio.wait([rewriting])


async def _measure(db: Db, name: str) -> Table:
    (found,) = await db.fetch(_MEASURE, name)
    return Table(name, *found)
