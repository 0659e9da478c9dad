import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.agents.models.address import address_of
from relay.agents.models.host_queue import queue_of
from relay.agents.responder.attempts import Clock
from relay.agents.responder.route import parse
from tests.agents.models.ask import ask, why_not_ready
from tests.agents.models.scripted import Scripted
from tests.support.waiting import wait_until


class Interrupted(Exception):
    pass


class Until(Clock):
    """Interrupts a run once `condition(self)` holds."""

    def __init__(self, condition):
        super().__init__(100)
        self._condition = condition

    def tick(self):
        if self._condition(self):
            raise Interrupted


def unless_queued():
    return Until(lambda clock: clock.is_queued)


@pytest.fixture
def busy():
    """A server that holds the question "hold" until `release` is set."""

    def reply(request):
        if request.prompt == "hold":
            server.release.wait(100)
        return "Yes."

    with Scripted(reply) as server, ThreadPoolExecutor() as pool:
        server.release, server.pool = threading.Event(), pool
        yield server
        server.release.set()


def occupy(server):
    before = len(server.chats)
    held = server.pool.submit(ask, server.ollama, "hold")
    wait_until(lambda: len(server.chats) > before)
    return held


def test_a_second_question_waits_with_its_clock_stopped_while_another_server_works(busy):
    first, clock = occupy(busy), Clock(100)
    second = busy.pool.submit(ask, busy.openai.replace("127.0.0.1", "localhost"), "second", clock)
    wait_until(lambda: clock.is_queued)
    with Scripted("Other.") as other:
        assert ask(other.ollama, watch=unless_queued()).text == "Other."
    assert len(busy.chats) == 1

    busy.release.set()
    assert (first.result().text, second.result().text, clock.is_queued) == ("Yes.", "Yes.", False)


def test_whoever_waits_goes_before_one_who_has_just_had_a_turn(busy):
    twice = busy.pool.submit(lambda: [ask(busy.ollama, each) for each in ("hold", "again")])
    wait_until(lambda: busy.chats)
    clock = Clock(100)
    busy.pool.submit(ask, busy.ollama, "waiting", clock)
    wait_until(lambda: clock.is_queued)
    busy.release.set()
    twice.result()
    assert [each.prompt for each in busy.chats] == ["hold", "waiting", "again"]


def test_a_run_that_is_interrupted_gives_up_its_turn(busy):
    with pytest.raises(Interrupted):
        ask(busy.ollama, "hold", Until(lambda clock: busy.chats))
    assert ask(busy.ollama, watch=unless_queued()).text == "Yes."


@pytest.mark.slow
def test_another_process_has_its_turn_until_it_is_killed(busy):
    program = f"from tests.agents.models.ask import ask; ask({busy.ollama!r}, 'hold')"
    with subprocess.Popen([sys.executable, "-c", program]) as other:
        try:
            wait_until(lambda: busy.chats, timeout=100)
            with pytest.raises(Interrupted):
                ask(busy.ollama, watch=unless_queued())
        finally:
            other.kill()
    assert ask(busy.ollama, watch=unless_queued()).text == "Yes."


def test_a_server_can_be_given_more_at_once(busy, monkeypatch):
    monkeypatch.setenv("COUNCIL_MODELS_AT_ONCE", "2")
    occupy(busy)
    occupy(busy)
    with pytest.raises(Interrupted):
        ask(busy.ollama, watch=unless_queued())
    monkeypatch.setenv("COUNCIL_MODELS_AT_ONCE", "many")
    assert "must be a number from 1 to 64" in why_not_ready(busy.ollama)


def test_local_servers_can_share_one_queue(busy, monkeypatch):
    monkeypatch.setenv("COUNCIL_MODELS_ONE_QUEUE", "1")
    occupy(busy)
    with Scripted("Other.") as other, pytest.raises(Interrupted):
        ask(other.ollama, watch=unless_queued())


@pytest.mark.parametrize(
    ("url", "is_queued"),
    [
        ("https://api.openai.com", False),
        ("https://9.9.9.9", False),
        ("https://10.0.0.7", True),
        ("http://9.9.9.9", True),
    ],
)
def test_a_hosted_provider_has_no_queue(url, is_queued, monkeypatch):
    """Nothing is sent, and no name is looked up."""
    monkeypatch.setenv("OWN", "mine")
    assert bool(queue_of(address_of(parse(f"openai:m@{url},key=OWN")))) == is_queued
