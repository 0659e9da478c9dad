"""A standby that lagged is promoted, and the relay runs as a role that only owns its database."""

import asyncio
import json
from contextlib import ExitStack
from uuid import uuid4

import pytest

from relay.server.operator.postgres.account import postgres_account
from relay.server.operator.postgres.programs import find_programs
from relay.server.platform.db import pool
from relay.server.platform.db.migrate import migrate
from tests.cli.command import run
from tests.faults.gateway import paging, polling, publishing, send
from tests.faults.pgbouncer import pgbouncer
from tests.support.api import refused
from tests.support.builders import ids, make_room
from tests.support.clock import Clock
from tests.support.events import events
from tests.support.participants import Actor
from tests.support.postgres import Database
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.timeout(300), pytest.mark.unmigrated]

DRAW = "SELECT nextval('entry_ids') AS entry, nextval('changes_change_id_seq') AS change"


@pytest.fixture
def owned(database):
    """The test's database, migrated, as its unprivileged owner reaches it."""
    role = f"owner_{uuid4().hex}"
    database.execute(f"CREATE ROLE {role} LOGIN; ALTER DATABASE {database.name} OWNER TO {role}")
    owned = Database(database.url.replace("//relay@", f"//{role}@"))
    asyncio.run(migrate(owned.url))
    return owned


@pytest.fixture(params=["direct", "through PgBouncer"])
def url(request, owned):
    with ExitStack() as stack:
        yield owned.url if request.param == "direct" else stack.enter_context(pgbouncer(owned))


@pytest.fixture
def lose_ids(fragile_postgres, database):
    """Fail over to a standby that missed a thousand ids of each kind, and return the last of them."""

    def lose():
        fragile_postgres.add_standby()
        fragile_postgres.cut_off_standby()
        last = database.rows(f"{DRAW} FROM generate_series(1, 1000)")[-1]
        fragile_postgres.fail_over(gap=False)
        assert database.value("SELECT last_value FROM entry_ids") < last["entry"]
        return last

    return lose


def draw(url, workers=1):
    """The ids that each of some workers draws in its first write, all at once."""

    async def one():
        database = pool.Database(url, 1)
        try:
            return await database.write(lambda db: db.fetchrow(DRAW))
        finally:
            await database.close()

    async def together():
        return await asyncio.gather(*(one() for _ in range(workers)))

    return asyncio.run(together())


def all_above(drawn, last):
    return all(each["entry"] > last["entry"] and each["change"] > last["change"] for each in drawn)


def forks(database):
    return database.value("SELECT forks FROM timeline")


def doctor(scratch, url):
    report = json.loads(run(scratch, "doctor", "--json", RELAY_DATABASE_URL=url).stdout)
    return [(each["status"], each["message"]) for each in report["findings"] if each["check"] == "failover"]


def insist(relay, call):
    return wait_until(lambda: (answer := send(relay, call)).status != 503 and answer).body


def test_readers_that_are_past_the_fork_get_every_new_message(scratch, fragile_postgres, database, url):
    with RelayProcess(scratch, database, workers=2, RELAY_DATABASE_URL=url) as relay:
        room = make_room(relay.api)
        author, reader = Actor(room, "author"), Actor(room, "reader")
        kept = author.session.publish("Kept.")
        fragile_postgres.add_standby()
        fragile_postgres.cut_off_standby()
        lost = [author.session.ask(reader.session, content=f"Lost {number}.") for number in range(45)]
        for entry in lost:
            reader.mark(entry)
        cursor = lost[-1]["entry_id"]
        reader.mark(through=cursor)

        with events(reader.machine, room) as stream:
            fragile_postgres.fail_over(gap=False)
            new = insist(relay, publishing(author.session, "New.", ping=[reader.id], reply_required=True))
            assert stream.next()["entry_id"] == new["entry_id"] > cursor
            # The client acknowledges late what it had shown before the failover.
            reader.mark(*lost, through=cursor)
            assert reader.unread_ids() == ids([new])
            for reading in (paging, polling):
                assert ids(insist(relay, reading(reader.session, cursor))) == ids([new])
            assert ids(room.entries()) == ids([kept, new])
            reader.reply(new)
            assert stream.next("reply")["entry_id"] == new["entry_id"]

        with refused(404, "not_found"):
            room.entry(cursor)
        assert "relay_database_forks 1.0" in relay.api.admin.request("GET", "/metrics").text
        (line,) = [json.loads(line) for line in relay.output().splitlines() if "has forked" in line]
        assert line["level"] == "warning" and cursor < line["ids_above"] < new["entry_id"]


def test_a_connection_to_pgbouncer_that_outlives_the_failover_draws_no_old_id(owned, lose_ids):
    async def write(db):
        return db, await db.fetchrow(DRAW)

    with pgbouncer(owned) as url, asyncio.Runner() as runner:
        worker = pool.Database(url, 1)
        before, _ = runner.run(worker.write(write))
        last = lose_ids()
        after, drawn = runner.run(worker.write(write))
        runner.run(worker.close())
    assert after is before
    assert all_above([drawn], last)


def test_workers_that_race_after_each_of_three_failovers_move_the_ids_once(owned, url, lose_ids):
    for failovers in (1, 2, 3):
        last = lose_ids()
        drawn = draw(url, workers=8)
        assert all_above(drawn, last)
        assert len({each["entry"] for each in drawn}) == 8
        assert forks(owned) == failovers


def test_a_second_failover_that_loses_the_first_ones_move_is_above_it(fragile_postgres, owned, lose_ids):
    lose_ids()
    fragile_postgres.add_standby()
    fragile_postgres.cut_off_standby()
    (last,) = draw(owned.url)
    fragile_postgres.fail_over()
    assert forks(owned) == 0
    assert all_above(draw(owned.url), last)


def test_ids_move_ahead_on_a_standby_whose_clock_is_behind(database, owned, lose_ids):
    lose_ids()
    draw(owned.url)
    last = lose_ids()
    with Clock(database) as clock:
        clock.advance(-3600)
        assert all_above(draw(owned.url), last)


def test_a_dump_that_is_loaded_into_the_same_server_is_a_fork(scratch, postgres, database, owned):
    account, copy = postgres_account(), postgres.create_database()
    account.own(scratch)
    programs, file = find_programs(account), scratch / "dump"
    assert account.run(programs / "pg_dump", "-Fc", "--file", file, database.url).returncode == 0
    (last,) = draw(owned.url)
    assert account.run(programs / "pg_restore", "--dbname", copy.url, file).returncode == 0
    assert all_above(draw(copy.url), last)


def test_a_restart_or_a_crash_is_no_fork_and_leaves_ids_short(fragile_postgres, owned):
    for end in (fragile_postgres.stop, fragile_postgres.kill):
        end()
        fragile_postgres.start()
        assert draw(owned.url)[0]["entry"] < 100
    assert forks(owned) == 0


def test_a_role_that_may_not_see_the_timeline_still_draws_no_old_id(scratch, database, owned, lose_ids):
    database.execute("REVOKE EXECUTE ON FUNCTION pg_control_system() FROM PUBLIC")
    for _ in range(2):
        last = lose_ids()
        assert all_above(draw(owned.url), last)
    assert any(status == "warning" and "timeline" in text for status, text in doctor(scratch, owned.url))


def test_a_role_that_may_not_move_ids_fails_the_doctor(scratch, owned):
    owned.execute("REVOKE UPDATE ON SEQUENCE changes_change_id_seq FROM CURRENT_USER")
    assert [status for status, _ in doctor(scratch, owned.url)] == ["failure"]


def test_the_doctor_tells_of_a_standby_that_may_lag_and_of_each_fork(scratch, fragile_postgres, owned):
    def says(status, words):
        return [(found, words in text) for found, text in doctor(scratch, owned.url)] == [(status, True)]

    assert says("ok", "has not forked")
    fragile_postgres.add_standby()
    assert says("warning", "do not wait")
    fragile_postgres.fail_over()
    assert says("warning", "nothing has been written since")
    draw(owned.url)
    fragile_postgres.add_standby(synchronous=True)
    assert says("warning", "forked once")
    fragile_postgres.fail_over()
    draw(owned.url)
    with Clock(owned) as clock:
        clock.advance(8 * 86_400)
        assert says("ok", "forked 2 times")
