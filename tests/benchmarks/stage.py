"""What the benchmark runs on: one private Postgres, with relays on its databases."""

from contextlib import ExitStack, contextmanager

import psutil

from relay.server.operator.postgres.cluster import find_postmaster
from relay.server.operator.postgres.private import CLUSTER, private_postgres
from tests.support.postgres import Database, Postgres
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess


class Stage(ExitStack):
    def __enter__(self):
        self.folder = self.enter_context(scratch_folder())
        self.postgres = Postgres(self.enter_context(private_postgres(self.folder / "data")))
        self.postmaster = find_postmaster(self.folder.resolve() / "data" / CLUSTER).process
        return self

    def describe_postgres(self):
        show = Database(self.postgres.url).value
        return ", ".join(f"{name} {show(f'SHOW {name}')}" for name in ("server_version", "fsync"))

    @contextmanager
    def relay_on(self, database, rate_limit=1_000_000, **options):
        """Requests are counted as usual, against a limit that wrk does not reach."""
        with RelayProcess(self.folder, database, RELAY_RATE_LIMIT=rate_limit, **options) as relay:
            try:
                yield relay
            except AssertionError as failure:
                failure.add_note(
                    "\n".join([f"The log of {relay.url} ends:", *relay.output().splitlines()[-3:]])
                )
                raise

    @contextmanager
    def relay(self, **options):
        """One worker on a database of its own."""
        with self.database() as database, self.relay_on(database, **options) as relay:
            yield relay

    @contextmanager
    def database(self):
        """It is dropped afterwards, so that no vacuum disturbs the next part."""
        database = self.postgres.create_database()
        yield database
        Database(self.postgres.url).execute(f"DROP DATABASE {database.name} WITH (FORCE)")


def megabytes(relay):
    return psutil.Process(relay.process.pid).memory_info().rss / 1e6
