import asyncio
import json

import pytest

from relay.server.platform.db.migrate import migrate
from relay.server.platform.db.pool import Database
from relay.server.platform.db.sql import Sql
from relay.server.platform.db.sql_mistakes import SqlMistake
from relay.shared.errors import Code, Refusal
from tests.support.builders import make_room
from tests.support.events import events
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = pytest.mark.unmigrated


@pytest.fixture(scope="module")
def things(postgres):
    database = postgres.create_database()
    asyncio.run(migrate(database.url))
    database.execute("CREATE TABLE things (id int PRIMARY KEY CHECK (id > 0), parent int REFERENCES things)")
    return database


def write(database, work):
    async def run():
        pool = Database(database.url, 1)
        try:
            return await pool.write(work)
        finally:
            await pool.close()

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("statement", "sqlstate"),
    [
        (Sql("SELEC 1"), "42601"),
        (Sql("SELECT hunter2 FROM things"), "42703"),
        (Sql("SELECT FROM things WHERE id = :value"), "22000"),
        (Sql("SELECT CAST(CAST(:value AS text) AS int)"), "22P02"),
        (Sql("SELECT (SELECT generate_series(1, 2))"), "21000"),
        (Sql("INSERT INTO things VALUES (NULL)"), "23502"),
        (Sql("INSERT INTO things VALUES (0)"), "23514"),
        (Sql("INSERT INTO things VALUES (1, 2)"), "23503"),
        (Sql("INSERT INTO things VALUES (1), (1)"), "23505"),
    ],
)
def test_a_wrong_statement_is_a_bug_with_its_place_and_no_value(things, statement, sqlstate):
    with pytest.raises(SqlMistake) as caught:
        write(things, lambda db: statement.rows(db, value="hunter2"))
    assert (caught.value.facts["sqlstate"], caught.value.facts["place"]) == (sqlstate, statement.place)
    assert statement.place.startswith(f"{__file__}:")
    assert "hunter2" not in str(caught.value)


def test_a_wrong_call_of_the_driver_is_placed_at_its_caller(things):
    async def work(db):
        await db.fetch("SELECT $1::int")

    with pytest.raises(SqlMistake) as caught:
        write(things, work)
    assert caught.value.facts["place"] == f"{__file__}:{work.__code__.co_firstlineno + 1}"


@pytest.mark.parametrize(
    "text",
    [
        "SET LOCAL statement_timeout = 1; SELECT pg_sleep(1)",
        "SET TRANSACTION READ ONLY; INSERT INTO things VALUES (1)",
        "SELECT pg_terminate_backend(pg_backend_pid())",
        *(
            f"DO $$ BEGIN RAISE {condition}; END $$"
            for condition in (
                "disk_full",
                "lock_not_available",
                "deadlock_detected",
                "serialization_failure",
                "insufficient_privilege",
            )
        ),
    ],
)
def test_a_database_that_cannot_serve_is_still_an_outage(things, text):
    with pytest.raises(Refusal) as caught:
        write(things, lambda db: db.execute(text))
    assert (caught.value.code, caught.value.retry_after) == (Code.ROOMS_UNAVAILABLE, 1)


LISTENING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query ~ '^LISTEN'"


@pytest.mark.slow
def test_requests_housekeeping_and_the_sweep_log_the_place_and_carry_on(scratch, database):
    def logged(message):
        lines = (json.loads(line) for line in relay.output().splitlines() if message in line)
        return next(lines, None)

    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        author = room.session()
        with events(room.owner, room) as stream:
            # A stream looks again when the worker begins to listen, and one that fails is swept no more.
            wait_until(lambda: database.value(LISTENING))
            first = author.publish()
            assert stream.next() == first
            database.execute("ALTER TABLE rooms RENAME TO hunter2")
            answer = room.owner.request("GET", "/v1/rooms")
            assert answer.status_code == 500
            assert answer.headers["x-request-id"] in answer.json()["error"]["message"]
            for message in ("A request failed", "Housekeeping failed", "The sweep for lost hints failed"):
                wait_until(lambda message=message: logged(message))
                line = logged(message)
                assert (line["level"], line["error"], line["sqlstate"]) == ("error", "SqlMistake", "42P01")
                assert "/relay/" in line["place"]
                assert "/platform/db/" not in line["place"]
            database.execute("ALTER TABLE hunter2 RENAME TO rooms")
        entry = author.publish()
        assert room.entries()["entries"] == [first, entry]
    assert "does not exist" not in relay.output()
