import asyncio

import asyncpg
import pytest

from relay.server.operator.backup.load import restore
from relay.server.operator.backup.save import back_up
from relay.server.platform.db.address import connect
from relay.server.platform.db.migrate import migrate
from relay.server.platform.db.pool import Database as Pool
from relay.server.platform.db.pooler import Pooler
from relay.shared.errors import CommandError
from tests.server.operator.backup.places import at
from tests.server.platform.db.poolers import pgbouncer
from tests.support.builders import ids, make_room
from tests.support.events import events
from tests.support.postgres import Database
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.unmigrated]

SCHEMAS = "SELECT array_agg(DISTINCT schemaname) FROM pg_stat_user_tables"
# Only the connection that listens is left idle after this check of its health.
LISTENERS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND query = 'SELECT' AND state = 'idle'
"""


def shares_backends(url):
    return asyncio.run(Pooler(url).shares_backends())


async def open_backends(url, count):
    clients = [await asyncpg.connect(url) for _ in range(count)]
    for statement in ("BEGIN", "COMMIT"):
        for client in clients:
            await client.execute(statement)
    for client in clients:
        await client.close()


@pytest.mark.parametrize("round_robin", [0, 1])
@pytest.mark.parametrize(("mode", "shared"), [("transaction", True), ("session", False)])
def test_a_poolers_mode_is_found_however_many_backends_it_has_and_picks(database, mode, round_robin, shared):
    with pgbouncer(database, mode, server_round_robin=round_robin) as url:
        for count in (1, 2, 3, 20):
            asyncio.run(open_backends(url, count))
            assert shares_backends(url) is shared


def test_no_session_is_relied_on_where_the_url_says_so_or_the_pooler_has_no_room_to_find_out(database):
    assert not shares_backends(database.url)
    with pgbouncer(database, "session") as url:
        assert shares_backends(f"{url}&pgbouncer=true")
    with pgbouncer(database, "session", default_pool_size=1) as url:
        assert shares_backends(url)


def test_in_session_mode_a_relay_keeps_its_schema_and_listens(database, scratch):
    database.execute("CREATE SCHEMA council")
    with (
        pgbouncer(database, "session") as url,
        RelayProcess(scratch, database, RELAY_DATABASE_URL=f"{url}&schema=council") as relay,
    ):
        room = make_room(relay.api)
        with events(room.owner, room):
            wait_until(lambda: database.value(LISTENERS))
        assert "LISTEN" not in relay.output()
    assert database.value(SCHEMAS) == ["council"]


@pytest.mark.parametrize("settings", [{}, {"ignore_startup_parameters": "search_path"}])
def test_in_transaction_mode_every_statement_finds_the_schema_and_no_other_client_does(database, settings):
    async def paths(url):
        ours, theirs = (
            await connect(f"{url}&schema=council&pgbouncer=true"),
            await connect(f"{url}&pgbouncer=true"),
        )
        await ours.execute("CREATE TABLE alone (); CREATE TABLE second ()")
        async with ours.transaction(isolation="repeatable_read"):
            await ours.execute("CREATE TABLE together ()")
        with pytest.raises(asyncpg.DivisionByZeroError):
            await ours.fetch("SELECT 1 / 0")
        found = [await db.fetchval("SELECT current_schema()") for db in (ours, theirs)]
        await asyncio.gather(ours.close(), theirs.close())
        return found

    database.execute("CREATE SCHEMA council")
    with pgbouncer(database, default_pool_size=1, **settings) as url:
        assert asyncio.run(paths(url)) == ["council", "public"]
    assert database.value(SCHEMAS) == ["council"]


def test_in_transaction_mode_a_relay_serves_backs_up_and_restores_in_its_schema(database, scratch):
    database.execute("CREATE SCHEMA council; CREATE SCHEMA copy")
    with pgbouncer(database, server_round_robin=1) as url:
        with RelayProcess(scratch, database, RELAY_DATABASE_URL=f"{url}&schema=council") as relay:
            room = make_room(relay.api)
            entry = room.session().publish()
            assert ids(room.entries()) == [entry["entry_id"]]
        back_up(at(Database(f"{url}&schema=council")), str(scratch / "backup"))
        restore(at(Database(f"{url}&schema=copy")), str(scratch / "backup"))
    assert database.value(SCHEMAS) == ["copy", "council"]
    assert database.value("SELECT entry_id FROM copy.entries") == entry["entry_id"]


def test_a_relay_whose_schema_a_pooler_once_dropped_does_not_start_afresh(database):
    asyncio.run(migrate(database.url))
    database.execute("CREATE SCHEMA council")
    with pgbouncer(database, ignore_startup_parameters="search_path") as url:
        with pytest.raises(CommandError, match="take the schema out of the URL"):
            asyncio.run(migrate(f"{url}&schema=council"))
        assert database.value(SCHEMAS) == ["public"]
        asyncio.run(migrate(f"{database.url}&schema=council"))
        assert asyncio.run(migrate(f"{url}&schema=council")) is not None


def test_writes_go_on_when_a_session_pooler_hands_on_a_backend_without_resetting_it(database):
    async def write(url):
        pool = Pool(url, 1)
        try:
            return await pool.write(lambda db: db.execute("SELECT"))
        finally:
            await pool.close()

    asyncio.run(migrate(database.url))
    with pgbouncer(database, "session", server_reset_query="") as url:
        assert [asyncio.run(write(url)) for _ in range(4)] == ["SELECT 1"] * 4
