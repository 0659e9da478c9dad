"""A call that its client gives up leaves nothing read."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.server.mcp.raw import Caller, tool_call
from tests.support.builders import ids
from tests.support.participants import Actor
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

# Sooner than a waiter's slow poll, so a cancellation that woke nobody fails.
SOON = 14


@pytest.fixture
def bot(room):
    return Actor(room, "bot")


@pytest.fixture
def call(bot):
    return Caller(bot.machine).greet()


@pytest.fixture
def start():
    with ThreadPoolExecutor() as pool:
        yield pool.submit


def is_listening(bot):
    listed = bot.machine.get(f"{bot.room.relay_path}/sessions")["sessions"]
    return any(each["attention"] == "listening" for each in listed if each["session_id"] == bot.id)


@pytest.mark.slow
def test_a_cancellation_that_reaches_another_relay_ends_the_wait(call, bot, author, start, relay, scratch):
    with RelayProcess(scratch, relay.database) as other:
        waiting = start(call, "wait", 7, seconds=50)
        wait_until(lambda: is_listening(bot))
        call.cancel(7, other.url)
        assert ids(waiting.result(SOON)) == []
    ping = author.publish(ping=[bot.id])
    assert bot.unread_ids() == ids(call("wait", seconds=0)) == ids([ping])
    assert bot.unread_ids() == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_cancels_an_ask_and_the_answer_stays_unread(connect, room, bot, author, mode):
    agent = connect(bot.machine, mode=mode)
    arguments = {"content": "Ship?", "to": ["author"], "wait_seconds": 50}
    asking = agent.portal.start_task_soon(agent.client.call_tool, "ask", arguments)
    (question,) = wait_until(lambda: ids(room.entries()))
    wait_until(lambda: is_listening(bot))
    asking.cancel()
    wait_until(lambda: not is_listening(bot), SOON)
    agent("members")
    answer = author.publish("Ship.", reply_to=question)
    assert ids(agent("wait", seconds=10)) == ids([answer])


@pytest.mark.parametrize("has_session", [True, False])
def test_a_cancellation_may_come_before_its_call(bot, author, start, has_session):
    call = Caller(bot.machine).greet() if has_session else Caller(bot.machine)
    call.cancel(7)
    assert ids(start(call, "wait", 7, seconds=50).result(SOON)) == []
    ping = author.publish(ping=[bot.id])
    call.cancel("8")
    call("read", "8")
    assert bot.unread_ids() == ids([ping])


def test_withdrawing_a_call_takes_back_just_what_it_marked(call, bot, room, author):
    before, remark, question, ping = (
        author.publish(ping=[bot.id]),
        author.publish(),
        author.ask(bot.session),
        author.publish(ping=[bot.id]),
    )
    bot.mark(before)
    call("read", 7)
    bot.mark(author.publish())
    assert bot.unread_ids() == []
    call.withdraw(7)
    assert (bot.unread_ids(), room.states(question)) == (ids([remark, question, ping]), {bot.id: "pending"})
    assert ids(call("wait", seconds=0)) == ids([question, ping])
    call.withdraw(7)
    assert bot.unread_ids() == ids([remark])


@pytest.mark.parametrize("kind", ["round", "council"])
def test_the_ping_of_an_outcome_that_was_not_received_is_unread(call, bot, room, kind):
    Actor(room, "ann"), Actor(room, "bob")
    number = call(f"open_{kind}", content="Why?", members=["ann", "bob"])[f"{kind}_id"]
    room.owner.post(f"{room.relay_path}/{kind}s/{number}/cancel")
    pings = wait_until(lambda: bot.unread_ids(scope="addressed"))
    call(kind, 7, **{f"{kind}_id": number})
    assert bot.unread_ids(scope="addressed") == []
    call.withdraw(7)
    assert bot.unread_ids(scope="addressed") == pings


def test_a_cancellation_after_the_answer_or_long_before_an_id_is_reused_does_nothing(
    bot, author, clock, relay
):
    call = Caller(bot.machine)
    author.publish(ping=[bot.id])
    call("wait", 7)
    call.cancel(7)
    clock.advance(6)
    ping = author.publish(ping=[bot.id])
    assert (ids(call("wait", 7)), bot.unread_ids()) == (ids([ping]), [])

    clock.advance(601)
    old = "SELECT count(*) FROM mcp_calls WHERE touched_at < $1", clock.now() - 600_000
    kept = relay.database.value(*old)
    call.cancel(8)
    assert kept and relay.database.value(*old) == max(kept - 20, 0)


def test_a_client_cannot_cancel_the_same_id_of_another(call, bot, author, start):
    waiting = start(call, "wait", 7, seconds=50)
    wait_until(lambda: is_listening(bot))
    Caller(bot.machine).greet().cancel(7)
    neighbour = Caller(author.machine)
    neighbour.headers["Mcp-Session-Id"] = call.headers["Mcp-Session-Id"]
    neighbour.cancel(7)
    call.cancel("7")
    ping = author.publish(ping=[bot.id])
    assert (ids(waiting.result(SOON)), bot.unread_ids()) == (ids([ping]), [])


def test_a_client_that_hangs_up_on_an_ask_has_not_read_the_answers_so_far(call, bot, room):
    ann, _ = Actor(room, "ann"), Actor(room, "bob")
    question = {"content": "Ship?", "to": "all", "idempotency_key": "once"}
    answer = ann.reply(call("ask", **question))
    with closing(HTTPConnection(urlsplit(call.url).netloc)) as line:
        body = json.dumps(tool_call(7, "ask", **question, wait_seconds=50))
        line.request("POST", "/mcp", body, call.headers | {"Content-Type": "application/json"})
        call("members")
    # It is held for longer than the relay takes to see that the other has gone.
    call("wait", seconds=1, after=answer["entry_id"])
    assert bot.unread_ids() == ids([answer])
