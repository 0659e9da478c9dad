"""A database that stops answering, or stops writing. `send` fails after a gateway's five seconds."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.faults.cutting_proxy import Moment, cutting_proxy
from tests.faults.gateway import Call, assert_unavailable, paging, polling, publishing, renewing, send
from tests.support.builders import make_room
from tests.support.postgres import Database
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def proxy(fragile_postgres):
    with cutting_proxy(fragile_postgres.socket) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def relay(tmp_path_factory, postgres, proxy):
    database = postgres.create_database()
    folder = tmp_path_factory.mktemp("relay")
    with RelayProcess(folder, database, RELAY_DATABASE_URL=proxy.url_of(database)) as relay:
        yield relay


@pytest.fixture(scope="module")
def api(relay):
    return relay.api


def send_together(relay, calls):
    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(partial(send, relay), calls))


def every_kind_of_call(session):
    identity = Call("GET", "/v1/rooms/machine", session.machine.token)
    return [identity, polling(session), paging(session), renewing(session), publishing(session, "once")]


def contents(room):
    return [entry["content"] for entry in room.entries()["entries"]]


def wait_for_recovery(relay, calls):
    def recovered():
        refusals = [answer for answer in send_together(relay, calls) if answer.status != 200]
        for refusal in refusals:
            assert_unavailable(refusal)
        return not refusals

    wait_until(recovered)


def test_a_frozen_postgres_is_503_in_time_and_the_relay_recovers(relay, fragile_postgres, room, author):
    calls = every_kind_of_call(author) * 6  # More than the relay has connections.
    with fragile_postgres.frozen():
        # The first round meets open connections, and the second must open new ones.
        for _ in range(2):
            for answer in send_together(relay, calls):
                assert_unavailable(answer)
        assert relay.api.request("GET", "/healthz").status_code == 200
    wait_for_recovery(relay, calls)
    assert contents(room) == ["once"]


def test_a_locked_table_of_credentials_is_503_in_time_and_never_401(relay, room, author):
    calls = every_kind_of_call(author) * 6
    with relay.database.transaction() as run:
        run("LOCK TABLE machines")
        for answer in send_together(relay, calls):
            assert_unavailable(answer)
    wait_for_recovery(relay, calls)
    assert contents(room) == ["once"]


def test_a_held_room_lock_refuses_only_that_rooms_writers(relay, room, author):
    neighbour = make_room(relay.api).session()
    calls = [publishing(author, "once")] * 30
    with relay.database.transaction() as run, ThreadPoolExecutor(1) as background:
        run(f"SELECT FROM rooms WHERE room_id = '{room.id}' FOR NO KEY UPDATE")
        blocked = background.submit(send_together, relay, calls)
        waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        wait_until(lambda: relay.database.value(waiting))
        for call in (polling(author), paging(author), *every_kind_of_call(neighbour)):
            assert send(relay, call).status == 200
        for answer in blocked.result():
            assert_unavailable(answer)
    wait_for_recovery(relay, calls)
    assert contents(room) == ["once"]


def test_a_database_that_refuses_writes_serves_reads_and_later_takes_writes(scratch, postgres, database):
    server = Database(postgres.url)
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        author, reviewer = room.session(), room.session(room.admit())
        earlier = author.publish("earlier", ping=[reviewer])

        # A connection keeps the setting that it began with, even once the database takes writes again.
        server.execute(f"ALTER DATABASE {database.name} SET default_transaction_read_only = on")
        server.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", database.name
        )
        wait_for_recovery(relay, [polling(reviewer)] * 10)
        for call in (publishing(author, "once"), renewing(author)):
            assert_unavailable(send(relay, call))
        assert reviewer.inbox()["entries"] == room.entries()["entries"] == [earlier]
        assert room.owner.room_ids() == [room.id]
        assert len(room.sessions()) == 2

        server.execute(f"ALTER DATABASE {database.name} RESET default_transaction_read_only")
        wait_for_recovery(relay, every_kind_of_call(author))
        assert contents(room) == ["earlier", "once"]


@pytest.mark.parametrize("moment", Moment)
def test_a_publish_whose_connection_is_cut_is_503_and_its_retry_is_stored_once(
    relay, proxy, room, author, moment
):
    call = publishing(author, "once")
    proxy.cut(moment)
    assert_unavailable(send(relay, call))
    assert contents(room) == (["once"] if moment is Moment.AFTER_COMMIT else [])
    retry = send(relay, call)
    assert room.entries()["entries"] == [retry.body]
