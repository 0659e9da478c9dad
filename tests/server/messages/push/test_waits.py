"""`Prefer: wait=N`."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import assert_refused, client
from tests.support.builders import ids, make_room
from tests.support.events import events
from tests.support.server import RelayProcess, free_port
from tests.support.workers import bearer, each_worker


@pytest.fixture
def hold():
    """Start a request that waits a minute. Its answer must come sooner than the slow poll would bring it."""
    with ThreadPoolExecutor(40) as threads:

        def start(session, what="inbox", http=None, **query):
            query |= {} if what == "entries" else {"session_id": session.id}
            path, options = f"{session.room.path}/{what}", {"params": query, "headers": {"Prefer": "wait=60"}}
            options["headers"] |= bearer(session.machine.token)
            request = (http or session.machine).request
            future = threads.submit(request, "GET", path, **options)
            return lambda: future.result(10)

        yield start


def settle():
    time.sleep(0.2)


@pytest.mark.parametrize("what", ["inbox", "pending", "entries"])
def test_an_empty_answer_is_held_until_there_is_something_on_any_worker(relay, hold, author, reviewer, what):
    with each_worker(relay) as workers:
        answers = [hold(reviewer, what, http) for http in workers]
        settle()
        request = author.ask(reviewer)
        assert [ids(answer().json()) for answer in answers] == [[request["entry_id"]]] * 2


def test_what_is_not_for_a_waiter_does_not_end_its_wait(hold, room, author, reviewer):
    thread = author.publish()["entry_id"]
    pending, continued = hold(reviewer, "pending"), hold(reviewer, "entries", thread_id=thread, after=thread)
    settle()
    author.publish(ping=[reviewer])
    settle()
    request = author.ask(reviewer, thread_id=thread)
    assert ids(pending().json()) == ids(continued().json()) == [request["entry_id"]]


@pytest.mark.parametrize(
    ("header", "applied"),
    [("wait=1", "wait=1"), ('respond-async, WAIT="0"', "wait=0"), ("wait=soon", None), ("wait=-1", None)],
)
def test_a_wait_that_runs_out_gives_the_protocols_empty_answer(room, author, header, applied):
    path, query = f"{room.path}/inbox", {"session_id": author.id}
    response = room.owner.request("GET", path, params=query, headers={"Prefer": header})
    assert response.content == room.owner.request("GET", path, params=query).content
    assert response.headers.get("Preference-Applied") == applied


@pytest.mark.parametrize(
    "lines", [("wait=0", "respond-async"), ("respond-async", "wait=0"), ("wait=0", "wait=1")]
)
def test_the_first_wait_counts_on_whichever_line_of_prefer_it_comes(relay, room, lines):
    headers = [*bearer(room.owner.token).items(), *(("Prefer", line) for line in lines)]
    response = client().get(f"{relay.url}{room.path}/entries", headers=headers)
    assert response.headers["Preference-Applied"] == "wait=0"


def test_a_wait_is_a_minute_at_most_and_what_is_there_comes_at_once(room, author):
    author.publish()
    response = room.owner.request("GET", f"{room.path}/entries", headers={"Prefer": "wait=3600"})
    assert (len(ids(response.json())), response.headers["Preference-Applied"]) == (1, "wait=60")


def test_a_waiter_whose_machine_is_removed_or_whose_session_is_dropped_is_told(hold, room, author, reviewer):
    removed, dropped = hold(reviewer, "entries"), hold(author)
    settle()
    author.drop()
    assert_refused(dropped(), 403, "forbidden")
    room.remove(reviewer.machine)
    assert_refused(removed(), 403, "forbidden")


@pytest.mark.slow
def test_with_one_connection_and_no_listen_waiters_hold_none_are_woken_and_do_not_delay_a_stop(
    scratch, database, hold
):
    nowhere = f"postgres://127.0.0.1:{free_port()}/relay"
    settings = {"RELAY_DATABASE_CONNECTIONS": 1, "RELAY_LISTEN_DATABASE_URL": nowhere}
    with RelayProcess(scratch, database, **settings) as relay:
        room = make_room(relay.api)
        author, reader = room.session(), room.session()
        answers = [hold(reader) for _ in range(20)]
        settle()
        entry = author.publish(ping=[reader])
        assert [ids(answer().json()) for answer in answers] == [[entry["entry_id"]]] * 20

        still_waiting = hold(author)
        with events(room.owner, room) as stream:
            settle()
            assert relay.stop() == 0
            assert list(stream) == []
        assert ids(still_waiting().json()) == []
    assert "LISTEN failed" in relay.output()
    assert '"error"' not in relay.output().replace('"error":"ConnectionRefusedError"', "")
