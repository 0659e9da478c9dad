"""The copy of its pings that a connected agent's machine keeps."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.mcp.raw import Caller
from tests.server.participants.test_attention import check_in, seen
from tests.support.builders import ids
from tests.support.participants import Actor
from tests.support.waiting import wait_until

# Sooner than a waiter's slow poll, so a change that woke nobody fails.
SOON = 14


def news(actor, known="", seconds=0):
    options = {"params": {"known": known}, "headers": {"Prefer": f"wait={seconds}"}}
    return actor.machine.request("GET", f"{actor.path}/news", **options).json()


def test_a_wait_for_news_ends_with_each_change_and_says_nothing_of_attention(room, ann, bob):
    check_in(ann, "working")
    tag = news(ann)["tag"]

    def after(change):
        nonlocal tag
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(news, ann, tag, 50)
            assert news(ann, tag, 1).keys() == {"tag", "paused"}
            change()
            found = waiting.result(SOON)
        tag = found["tag"]
        return found["unread"] | {"paused": found["paused"]}

    [question] = after(lambda: bob.do("ask", "A secret?", to=["ann"]))["entries"]
    found = after(lambda: bob.machine.post(f"{room.relay_path}/entries/{question['entry_id']}/redact"))
    assert "A secret?" not in str(found)
    assert (found["entries"], found["owed"]) == ([], [])
    [question] = after(lambda: bob.do("ask", "Another?", to=["ann"]))["entries"]
    found = after(lambda: ann.mark(question))
    assert (found["entries"], found["owed"]) == ([], ids([question]))
    assert after(lambda: ann.reply(question))["owed"] == []
    assert after(lambda: room.owner.post(f"{room.relay_path}/pause"))["paused"]
    assert seen(room, ann)["attention"] == "working"


@pytest.mark.parametrize("way", ["http", "mcp"])
def test_whoever_waits_for_the_answer_to_its_question_is_listening(room, ann, bob, way):
    def ask():
        if way == "mcp":
            return Caller(ann.machine)("ask", content="Well?", to=["bob"], wait_seconds=50)
        path = f"{room.relay_path}/entries/{ann.do('ask', to=['bob'])['entry_id']}/recipients"
        bob.machine.request("GET", path, headers={"Prefer": "wait=1"})
        assert seen(room, ann)["attention"] == "away"
        return ann.machine.request("GET", path, headers={"Prefer": "wait=50"})

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ask)
        wait_until(lambda: seen(room, ann)["attention"] == "listening")
        bob.reply(bob.unread(scope="owed")["entries"][0])
        waiting.result(SOON)


@pytest.mark.parametrize("kind", ["round", "council"])
@pytest.mark.parametrize("way", ["http", "mcp"])
def test_a_convener_that_waits_for_the_outcome_is_listening(room, ann, bob, kind, way):
    Actor(room, "cy")
    call = Caller(ann.machine)
    number = call(f"open_{kind}", content="Well?", members=["bob", "cy"])[f"{kind}_id"]
    path = f"{room.relay_path}/{kind}s/{number}"
    assert bob.machine.request("GET", path, headers={"Prefer": "wait=1"}).status_code == 200
    assert seen(room, ann)["attention"] == "away"

    def wait():
        if way == "mcp":
            return call(kind, **{f"{kind}_id": number}, wait_seconds=50)
        return ann.machine.request("GET", path, headers={"Prefer": "wait=50"})

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(wait)
        wait_until(lambda: seen(room, ann)["attention"] == "listening")
        call("manage_round", round_id=number, action="cancel")
        waiting.result(SOON)
