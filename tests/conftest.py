"""Shared fixtures. Under pytest-xdist each process has its own Postgres and relay, and so its own clock."""

import signal
from contextlib import ExitStack
from unittest.mock import patch

import pytest

pytest.register_assert_rewrite("tests.support")

from relay.server.operator.postgres import cluster  # noqa: E402
from relay.server.operator.postgres.private import private_postgres  # noqa: E402
from tests.faults.pgbouncer import pgbouncer  # noqa: E402
from tests.support.builders import make_room  # noqa: E402
from tests.support.client_answers import client_mismatches  # noqa: E402, F401
from tests.support.clock import Clock  # noqa: E402
from tests.support.postgres import Postgres  # noqa: E402
from tests.support.scratch import scratch_folder  # noqa: E402
from tests.support.server import RelayProcess  # noqa: E402


def pytest_addoption(parser):
    parser.addoption(
        "--pgbouncer", action="store_true", help="put PgBouncer, in transaction mode, behind the shared relay"
    )


def pytest_configure():
    # A script's background job ignores SIGINT, and so would every command that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def scratch():
    """Use this in place of `tmp_path` for anything that Postgres must reach."""
    with scratch_folder() as folder:
        yield folder


@pytest.fixture(scope="session")
def postgres():
    """It does not wait for the disk. The fault suite has a Postgres of its own, which does."""
    with scratch_folder() as folder, ExitStack() as stack:
        # On the command line, this setting could not be changed.
        with patch.dict(cluster._SERVER_SETTINGS):
            del cluster._SERVER_SETTINGS["fsync"]
            server = Postgres(stack.enter_context(private_postgres(folder / "data")))
        server.set_fsync("off")
        yield server


@pytest.fixture
def durable(postgres):
    """For a test of `relay doctor`, which finds fault with a Postgres that does not wait for the disk."""
    postgres.set_fsync("on")
    yield
    postgres.set_fsync("off")


@pytest.fixture
def database(postgres, request):
    """For this test alone, with empty tables or, if marked `unmigrated`, none. See also `relay.database`."""
    if request.node.get_closest_marker("unmigrated"):
        return postgres.create_database()
    return postgres.create_migrated_database()


@pytest.fixture(scope="session")
def relay_database(postgres):
    return postgres.create_migrated_database()


@pytest.fixture(scope="session")
def relay_database_url(relay_database, pytestconfig):
    """The way by which the shared relay reaches its database."""
    if pytestconfig.getoption("pgbouncer"):
        with pgbouncer(relay_database) as url:
            yield url
    else:
        yield relay_database.url


@pytest.fixture(scope="session")
def relay(relay_database, relay_database_url):
    """The shared two-worker relay. Tests keep apart by making their own machines and rooms."""
    with (
        scratch_folder() as folder,
        RelayProcess(folder, relay_database, workers=2, RELAY_DATABASE_URL=relay_database_url) as process,
    ):
        yield process


@pytest.fixture(scope="session")
def api(relay):
    return relay.api


@pytest.fixture
def clock(relay):
    """The shared relay's time: `clock.advance(seconds)`."""
    with Clock(relay.database) as clock:
        yield clock


@pytest.fixture
def room(api):
    """A new room on the shared relay, with its owner as the only member."""
    return make_room(api)


@pytest.fixture
def author(room):
    """A running session of the room's owner."""
    return room.session(title="author")


@pytest.fixture
def reviewer(room):
    """A running session of a second machine in the room."""
    return room.session(room.admit(), title="reviewer")
