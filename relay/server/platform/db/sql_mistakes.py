"""Telling a mistake in our SQL from a database that cannot serve."""

import traceback

import asyncpg

from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.logs import Bug

# SQLSTATE classes and codes: unsupported features, cardinality, data, constraints, misused transactions,
# syntax and names, and statements that are too complex.
_OURS = ("0A", "20", "21", "22", "23", "25001", "25P01", "25P02", "3B", "42", "44", "54001", "54011", "54023")
# Within those: a revoked grant, a pooler that mixed up backends, and a migration under a prepared statement.
_NOT_OURS = (
    asyncpg.InsufficientPrivilegeError,
    asyncpg.DuplicatePreparedStatementError,
    asyncpg.InvalidCachedStatementError,
)


class SqlMistake(Bug):
    """Trying again will not help. It keeps none of the database's text, which may quote a row."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(
            cause=type(error).__name__, sqlstate=getattr(error, "sqlstate", None), place=_place(error)
        )
        self.__traceback__ = error.__traceback__


def is_mistake(error: BaseException, db: Db) -> bool:
    if isinstance(error, asyncpg.PostgresError):
        return getattr(error, "sqlstate", "").startswith(_OURS) and not isinstance(error, _NOT_OURS)
    # The driver says this both of a closed connection and of a call that it cannot make.
    return isinstance(error, asyncpg.InterfaceError) and not db.is_closed()


def _place(error: BaseException) -> str | None:
    """Where the statement is written, or else the line that handed its text to the driver."""
    place = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals["__name__"].startswith(("asyncpg.", "relay.server.platform.db.connection")):
            break
        statement = frame.f_locals.get("self")
        place = statement.place if isinstance(statement, Sql) else f"{frame.f_code.co_filename}:{line}"
    return place
