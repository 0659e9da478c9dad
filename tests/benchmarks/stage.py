"""What the benchmark runs on: one private Postgres, with relays and the floor on its databases."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

import psutil

from relay.db.private import private_postgres
from tests.support.api import client
from tests.support.postgres import Database, Postgres
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess, free_port
from tests.support.waiting import wait_until


class Stage(ExitStack):
    def __enter__(self):
        self.folder = self.enter_context(scratch_folder())
        self.postgres = Postgres(self.enter_context(private_postgres(self.folder / "data")))
        return self

    def describe_postgres(self):
        show = Database(self.postgres.url).value
        return ", ".join(f"{name} {show(f'SHOW {name}')}" for name in ("server_version", "fsync"))

    @contextmanager
    def relay(self, rate_limit=1_000_000):
        """One worker on a database of its own, which is dropped so that no vacuum disturbs the next part.

        Requests are counted as usual, against a limit that wrk does not reach.
        """
        database = self.postgres.create_database()
        with RelayProcess(self.folder, database, RELAY_RATE_LIMIT=rate_limit) as relay:
            yield relay
        Database(self.postgres.url).execute(f"DROP DATABASE {database.name} WITH (FORCE)")


@contextmanager
def floor(database):
    """Yield the floor's port."""
    port = free_port()
    with subprocess.Popen(
        [sys.executable, "-m", "tests.benchmarks.floor", database.url, str(port)]
    ) as server:
        try:
            wait_until(lambda: psutil.Process(server.pid).net_connections())
            client().get(f"http://127.0.0.1:{port}/docs")
            yield port
        finally:
            server.terminate()


def megabytes(relay):
    return psutil.Process(relay.process.pid).memory_info().rss / 1e6
