"""Fresh databases on the tests' Postgres, and plain SQL on them."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import uuid4

import asyncpg

from relay.server.platform.db.migrate import migrate
from tests.support.waiting import wait_until

_TEMPLATE = "migrated"


@dataclass(frozen=True)
class Database:
    """One database. Each call uses a connection of its own and commits."""

    url: str

    @property
    def name(self):
        return urlsplit(self.url).path.removeprefix("/")

    def execute(self, sql, *arguments):
        """Run a statement, or several if there are no arguments."""
        return self._run("execute", sql, arguments)

    def rows(self, sql, *arguments):
        return [dict(row) for row in self._run("fetch", sql, arguments)]

    def value(self, sql, *arguments):
        return self._run("fetchval", sql, arguments)

    @contextmanager
    def transaction(self):
        """Yield a function that runs a statement. Its locks are held until the block ends and commits."""
        with asyncio.Runner() as runner:
            connection = runner.run(asyncpg.connect(self.url))
            try:
                runner.run(connection.execute("BEGIN"))
                yield lambda sql: runner.run(connection.execute(sql))
                runner.run(connection.execute("COMMIT"))
            finally:
                runner.run(connection.close())

    def dump(self, but=None):
        """Every row of every table as text, to show that something is stored or is not. Bytes are in hex."""
        tables = self.rows("SELECT relid::regclass::text AS name FROM pg_stat_user_tables ORDER BY 1")
        tables = [table for table in tables if table["name"] != but]
        query = " UNION ALL ".join(f"SELECT whole::text AS text FROM {t['name']} whole" for t in tables)
        return "\n".join(sorted(row["text"] for row in self.rows(query)))

    def _run(self, method, sql, arguments):
        async def run():
            connection = await asyncpg.connect(self.url)
            try:
                return await getattr(connection, method)(sql, *arguments)
            finally:
                await connection.close()

        return _in_thread(run())


def _in_thread(coroutine):
    """Playwright keeps an event loop running in this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


@dataclass(frozen=True)
class Postgres:
    """A running server, reached through the URL of any database on it."""

    url: str

    def create_database(self):
        """An empty database, with no migration applied."""
        return self._create(f"test_{uuid4().hex}", "template1")

    def create_migrated_database(self):
        """A copy of one that was migrated once."""
        if not Database(self.url).value("SELECT count(*) FROM pg_database WHERE datname = $1", _TEMPLATE):
            first = self.create_database()
            _in_thread(migrate(first.url))
            Database(self.url).execute(f"ALTER DATABASE {first.name} RENAME TO {_TEMPLATE}")
        return self._create(f"test_{uuid4().hex}", _TEMPLATE)

    def set_fsync(self, value):
        server = Database(self.url)
        server.execute(f"ALTER SYSTEM SET fsync = {value}")
        server.execute("SELECT pg_reload_conf()")
        wait_until(lambda: server.value("SHOW fsync") == value)

    def _create(self, name, template):
        Database(self.url).execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        parts = urlsplit(self.url)
        return Database(f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}".removesuffix("?"))
