"""Statements with named parameters, compiled once by SQLAlchemy Core and run directly on asyncpg."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import asyncpg
import orjson
from sqlalchemy import text
from sqlalchemy.dialects.postgresql.asyncpg import dialect

Row: TypeAlias = asyncpg.Record
if TYPE_CHECKING:
    Db: TypeAlias = asyncpg.Connection[Row]
else:
    Db = asyncpg.Connection

_DIALECT = dialect()  # type: ignore[no-untyped-call]


def without_nulls(row: Row | Mapping[str, Any]) -> dict[str, Any]:
    """An answer leaves out what has no value."""
    return {name: value for name, value in row.items() if value is not None}


def id_list(ids: Iterable[str | None]) -> str:
    """The value for a parameter under `as_ids`. It is several times quicker to send than a list of many."""
    return "{" + ",".join([each or "NULL" for each in ids]) + "}"


def as_ids(name: str) -> str:
    return f"CAST(CAST(:{name} AS text) AS uuid[])"


class Sql:
    """Write a parameter as `:name`, and cast one as `CAST(:name AS type)`."""

    def __init__(self, source: str, *, depth: int = 1) -> None:
        """`depth` is how many calls away the statement is written."""
        compiled = text(source).compile(dialect=_DIALECT)
        self.text = compiled.string
        self._names = compiled.positiontup or []
        written_in = sys._getframe(depth)
        self.place = f"{written_in.f_code.co_filename}:{written_in.f_lineno}"

    async def rows(self, db: Db, /, **values: Any) -> list[Row]:
        return await db.fetch(self.text, *[values[name] for name in self._names])

    async def row(self, db: Db, /, **values: Any) -> Row | None:
        rows = await self.rows(db, **values)
        return rows[0] if rows else None

    async def one(self, db: Db, /, **values: Any) -> Row:
        (row,) = await self.rows(db, **values)
        return row

    async def value(self, db: Db, /, **values: Any) -> Any:
        row = await self.row(db, **values)
        return None if row is None else row[0]

    async def run_each(self, db: Db, all_values: Sequence[Mapping[str, Any]]) -> None:
        """For each in turn, in one round trip."""
        await db.executemany(self.text, [[values[name] for name in self._names] for values in all_values])

    async def run(self, db: Db, /, **values: Any) -> int:
        """Return the number of rows that the statement touched."""
        status = await db.execute(self.text, *[values[name] for name in self._names])
        return int(status.rpartition(" ")[2])


def asked_rows(**types: str) -> str:
    """The table `asked`, with a row for each set of values in `:asked`, in their order."""
    columns = ", ".join(f"{name} {type}" for name, type in types.items())
    rows = f"json_to_recordset(CAST(CAST(:asked AS text) AS json)) AS ({columns})"
    return f"ROWS FROM ({rows}) WITH ORDINALITY asked"


def for_each(query: str, **types: str) -> str:
    """A query's rows for each set of values in `:asked`, with the set's `ordinal` from 1.

    `types` has the SQL type of each parameter that differs from set to set.
    """
    lateral = re.sub(f"(?<!:):({'|'.join(types)})\\b", r"asked.\1", query)
    # OFFSET keeps the query whole, so that each set takes the walk along indexes that it would take alone.
    return f"""
        SELECT found.*, asked.ordinality AS ordinal
        FROM {asked_rows(**types)}, LATERAL ({lateral} OFFSET 0) found
    """


def as_asked(all_values: Sequence[Mapping[str, Any]]) -> str:
    """The value for `:asked`."""
    return orjson.dumps(all_values, default=lambda value: "\\x" + value.hex()).decode()


def by_ordinal(rows: Iterable[Row], count: int) -> list[Row | None]:
    found = {row["ordinal"]: row for row in rows}
    return [found.get(ordinal) for ordinal in range(1, count + 1)]


class Lookup:
    """A query of at most one row, which one statement answers for many sets of values."""

    def __init__(self, query: str, **types: str) -> None:
        self._one = Sql(query, depth=2)
        self._many = Sql(for_each(query, **types), depth=2)

    async def rows(self, db: Db, all_values: Sequence[Mapping[str, Any]]) -> list[Row | None]:
        if len(all_values) < 2:
            return [await self._one.row(db, **values) for values in all_values]
        return by_ordinal(await self._many.rows(db, asked=as_asked(all_values)), len(all_values))


NOW = Sql("SELECT relay_now()")
