"""Statements with named parameters, compiled once by SQLAlchemy Core and run directly on asyncpg."""

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import asyncpg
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

    def __init__(self, source: str) -> None:
        compiled = text(source).compile(dialect=_DIALECT)
        self.text = compiled.string
        self._names = compiled.positiontup or []
        written_in = sys._getframe(1)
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

    async def run(self, db: Db, /, **values: Any) -> int:
        """Return the number of rows that the statement touched."""
        status = await db.execute(self.text, *[values[name] for name in self._names])
        return int(status.rpartition(" ")[2])


NOW = Sql("SELECT relay_now()")
