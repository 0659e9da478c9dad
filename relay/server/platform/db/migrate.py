"""Bringing a database's schema up to this release."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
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
from relay.server.platform.db.catalog import OLDEST_MAJOR
from relay.server.platform.db.schema_script import MIGRATIONS
from relay.server.platform.db.sql import Db
from relay.shared.errors import CommandError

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
_IN_THE_WAY = (asyncpg.LockNotAvailableError, asyncpg.DeadlockDetectedError, asyncpg.QueryCanceledError)

# A transaction begins at the timeline and a lone read at a machine, so they queue there holding nothing.
_TABLES_IN_ORDER = """
    SELECT string_agg(oid::regclass::text, ', ' ORDER BY relname <> 'timeline', relname <> 'machines', oid)
    FROM pg_class WHERE relkind = 'r'
        AND (relnamespace, relowner) IN (SELECT relnamespace, relowner FROM pg_class WHERE relname = 'rooms')
        AND pg_table_is_visible(oid)
"""


class _TableInUse(CommandError):
    pass


async def migrate(url: str) -> str | None:
    """Apply every missing migration, all or none. Returns the revision that the database had before."""
    deadline, hold_requests = None, True
    while True:
        try:
            return await _attempt(url, hold_requests)
        except _TableInUse:
            # From the first failure, since a large database may take longer than this to prepare.
            deadline = deadline or time.monotonic() + _PATIENCE_SECONDS
            if time.monotonic() > deadline:
                raise
        # Taking every table cannot pass a backup, and taking them as needed can deadlock with steady traffic.
        hold_requests = not hold_requests
        await asyncio.sleep(_REST_SECONDS)


async def _attempt(url: str, hold_requests: bool) -> str | None:
    async with schema_transaction(url) as connection:
        before = await connection.run_sync(current_revision)
        # Nobody is using a new database, and one that is up to date has nothing to wait for.
        if before and before in known_revisions()[:-1]:
            await connection.run_sync(_prepare, before)
            await connection.run_sync(_take_every_table if hold_requests else _ration_waits)
        await connection.run_sync(upgrade)
        # In the migration's own transaction, so that no standby has the table without its row.
        await forks.start(cast(Db, (await connection.get_raw_connection()).driver_connection))
    return before


def _prepare(connection: Connection, before: str) -> None:
    """A table that one migration takes is held until the last ends, so their long work is done first."""
    with Operations.context(MigrationContext.configure(connection)):
        for script in ScriptDirectory.from_config(_config()).walk_revisions():
            if before in getattr(script.module, "prepares_at", ()):
                script.module.prepare()


def _take_every_table(connection: Connection) -> None:
    tables = connection.exec_driver_sql(_TABLES_IN_ORDER).scalar()
    # This ends autovacuums, which takes a second for each, and holds up no request.
    connection.exec_driver_sql(f"LOCK TABLE {tables} IN SHARE UPDATE EXCLUSIVE MODE")
    connection.exec_driver_sql(f"SET LOCAL statement_timeout = {_ALL_WAITS_MS}")
    connection.exec_driver_sql(f"LOCK TABLE {tables} IN ACCESS EXCLUSIVE MODE")
    connection.exec_driver_sql("SET LOCAL statement_timeout = 0")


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
            if isinstance(cause, _IN_THE_WAY):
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
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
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
