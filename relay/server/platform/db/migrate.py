"""Bringing a database's schema up to this release."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import cast
from uuid import uuid4

import asyncpg
from alembic import command
from alembic.config import Config
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, NullPool, event
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from relay.server.platform.db import forks, time_limits
from relay.server.platform.db.address import connect, explain_failure
from relay.server.platform.db.sql import Db
from relay.shared.errors import CommandError

OLDEST_MAJOR = 15
# Every release takes the same lock.
MIGRATION_LOCK = int.from_bytes(b"relay.db")
_OTHER_MIGRATION_WAIT = "10min"
# While a migration waits for a table, every request for it, and for those already taken, queues behind. So
# one wait is short, though past the second after which Postgres ends a deadlock or an autovacuum in our way.
_TABLE_WAIT_MS = 1200
_ALL_WAITS_MS = 2400
_LEAST_WAIT_MS = 50
_REST_SECONDS = 1.5
_PATIENCE_SECONDS = 30

# Writers begin at a room and readers at a machine, so they queue here while they hold little that we need.
_HOLD_REQUESTS = ("LOCK TABLE rooms IN EXCLUSIVE MODE", "LOCK TABLE machines IN ACCESS EXCLUSIVE MODE")


class _TableInUse(CommandError):
    pass


async def migrate(url: str) -> str | None:
    """Apply every missing migration, all or none. Returns the revision that the database had before."""
    deadline, hold_requests = None, False
    while True:
        try:
            return await _attempt(url, hold_requests)
        except _TableInUse:
            # From the first failure, since a large database may take longer than this to prepare.
            deadline = deadline or time.monotonic() + _PATIENCE_SECONDS
            if time.monotonic() > deadline:
                raise
        # Steady traffic can deadlock with every attempt that takes tables in an order of its own.
        hold_requests = not hold_requests
        await asyncio.sleep(_REST_SECONDS)


async def _attempt(url: str, hold_requests: bool) -> str | None:
    async with schema_transaction(url) as connection:
        before = await connection.run_sync(current_revision)
        await connection.run_sync(_prepare, before)
        await connection.run_sync(_ration_waits)
        if hold_requests and before in known_revisions()[:-1]:
            for statement in _HOLD_REQUESTS:
                await connection.exec_driver_sql(statement)
        await connection.run_sync(upgrade)
        # In the migration's own transaction, so that no standby has the table without its row.
        await forks.start(cast(Db, (await connection.get_raw_connection()).driver_connection))
    return before


def _prepare(connection: Connection, before: str | None) -> None:
    """A table that one migration takes is held until the last ends, so their long work is done first."""
    with Operations.context(MigrationContext.configure(connection)):
        for script in ScriptDirectory.from_config(_config()).walk_revisions():
            if before in getattr(script.module, "prepares_at", ()):
                script.module.prepare()


def _ration_waits(connection: Connection) -> None:
    """Postgres limits each wait for a lock, and requests suffer their sum."""
    began = time.monotonic()

    @event.listens_for(connection, "before_cursor_execute")
    def shorten(_: Connection, cursor: DBAPICursor, *statement: object) -> None:
        left = _ALL_WAITS_MS - round((time.monotonic() - began) * 1000)
        cursor.execute(f"SET LOCAL lock_timeout = {max(_LEAST_WAIT_MS, min(_TABLE_WAIT_MS, left))}")


@asynccontextmanager
async def schema_transaction(url: str) -> AsyncIterator[AsyncConnection]:
    """A transaction that may change the schema. Its lock keeps out every other such transaction."""

    async def open_connection() -> asyncpg.Connection:
        return await connect(url, statement_cache_size=0)

    # PgBouncer shares server connections between clients, so no statement is kept and no name repeats.
    engine: AsyncEngine = create_async_engine(
        "postgresql+asyncpg://",
        poolclass=NullPool,
        isolation_level="READ COMMITTED",
        creator=lambda: engine.dialect.loaded_dbapi.connect(
            async_creator_fn=open_connection,
            prepared_statement_cache_size=0,
            prepared_statement_name_func=lambda: f"relay_{uuid4().hex}",
        ),
    )
    with explain_failure(url):
        try:
            async with engine.begin() as connection:
                await connection.run_sync(_check_server)
                await connection.run_sync(_lock)
                yield connection
        except DBAPIError as error:
            cause = error.orig.__cause__ if error.orig else None
            if isinstance(cause, asyncpg.LockNotAvailableError | asyncpg.DeadlockDetectedError):
                raise _TableInUse(
                    "The migration waited too long for a lock and changed nothing. "
                    "End the long transaction that holds it, such as a backup, and try again."
                ) from None
            raise (cause or error) from None


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Upgrade within the caller's transaction: `await connection.run_sync(upgrade, revision)`."""
    current = current_revision(connection)
    if current is not None and current not in known_revisions():
        raise CommandError(
            f"The database is newer than this relay: its schema is at revision {current}. "
            "Upgrade the relay, or restore a backup made by this release."
        )
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def current_revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def known_revisions() -> list[str]:
    """This release's revisions, oldest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()][::-1]


def _config() -> Config:
    # A wheel holds the migrations inside the package; a checkout holds them beside it.
    package = Path(__file__).resolve().parents[3]
    folder = package / "migrations" if (package / "migrations").is_dir() else package.parent / "migrations"
    config = Config()
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def _check_server(connection: Connection) -> None:
    major, encoding = connection.exec_driver_sql(
        "SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')"
    ).one()
    if major < OLDEST_MAJOR:
        raise CommandError(f"The database runs Postgres {major}. Upgrade it to {OLDEST_MAJOR} or later.")
    if encoding != "UTF8":
        raise CommandError(
            f"The database's encoding is {encoding}, and the relay needs UTF8. "
            "Make one with `createdb --encoding UTF8 --template template0`."
        )


def _lock(connection: Connection) -> None:
    assert connection.dialect.server_version_info
    for statement in time_limits.lifted(int(connection.dialect.server_version_info[0])):
        connection.exec_driver_sql(statement)
    connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{_OTHER_MIGRATION_WAIT}'")
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    connection.exec_driver_sql(f"SET LOCAL lock_timeout = {_TABLE_WAIT_MS}")
