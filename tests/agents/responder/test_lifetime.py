"""Stopping, killing and restarting a responder, its child and its relay."""

import time
from contextlib import suppress

import psutil
import pytest

from relay.agents import setups
from relay.client import Conflict, Participant
from tests.agents.responder.desk import Desk, stop
from tests.support.api import Caller
from tests.support.builders import make_room
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

# Itself, a child with no variables and no parent, and a daemon.
SPAWNING = """
    (env -i sleep 100 & echo $! >> pids); (setsid sleep 100 & echo $! >> pids); echo $$ >> pids
"""
HELD = "echo run >> runs; until test -e go; do sleep 0.05; done; cat"


def running(desk):
    found = []
    for pid in map(int, desk.lines("pids")):
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return found


def thread(desk, question):
    return [each.content for each in desk.lead.room.history(thread_id=question.thread_id)]


@pytest.mark.parametrize("signal", ["kill", "terminate"])
def test_a_killed_responder_leaves_no_child_and_the_next_answers_once(desk, signal):
    first = desk.script(f"{SPAWNING} sleep 100")
    question = desk.lead.ask("Still there?", "oncall")
    wait_until(lambda: len(running(desk)) == 3)
    getattr(first, signal)()
    wait_until(lambda: not running(desk))
    first.wait()
    desk.start("--", "cat")
    assert desk.outcome(question) == "Still there?"
    assert thread(desk, question) == ["Still there?"] * 2


def test_nothing_outlives_an_answer_or_a_timeout(desk):
    first = desk.script(f"{SPAWNING} exec sh")
    assert (desk.ask("echo Done"), running(desk)) == ("Done", [])
    stop(first)
    desk.script(f"{SPAWNING} exec sh", "--timeout", 3)
    assert desk.ask("echo Half; sleep 100").endswith("was stopped after 3 s.")
    assert (len(desk.lines("pids")), running(desk)) == (6, [])


@pytest.mark.parametrize("ending", ["true", "false"])
def test_an_answer_that_an_earlier_life_had_under_way_is_the_only_one(desk, ending):
    desk.script(f"{HELD}; {ending}")
    question = desk.lead.ask("Which?", "oncall")
    wait_until(lambda: desk.lines("runs"))
    earlier = Participant.load("oncall", home=desk.owner.home)
    earlier.reply(question.entry_id, "The first.", key=f"answer-{question.entry_id}")
    (desk.project / "go").touch()
    desk.ask("And the next?")
    assert thread(desk, question) == ["Which?", "The first."]


def test_an_answer_that_an_earlier_life_had_under_way_is_refused_if_it_comes_second(desk):
    desk.start("--", "cat")
    question = desk.lead.ask("Which?", "oncall", wait=60)
    earlier = Participant.load("oncall", home=desk.owner.home)
    with pytest.raises(Conflict):
        earlier.reply(question.entry_id, "Late.", key=f"answer-{question.entry_id}")
    assert thread(desk, question) == ["Which?"] * 2


def test_a_question_that_was_read_while_it_was_away_is_still_answered(desk):
    stop(desk.start("--", "cat"))
    question = desk.lead.ask("Anyone?", "oncall")
    assert desk.owner.contents("inbox", "--as", "oncall") == ["Anyone?"]
    desk.start("--", "cat")
    assert desk.outcome(question) == "Anyone?"


def test_the_room_sees_it_listening_working_and_away(desk):
    responder = desk.script(HELD)
    wait_until(lambda: desk.attention() == "listening")
    desk.lead.ask("Busy?", "oncall")
    wait_until(lambda: desk.attention() == "working")
    (desk.project / "go").touch()
    wait_until(lambda: desk.attention() == "listening")
    stop(responder)
    assert desk.attention() == "away"


def test_a_name_has_one_responder_and_a_connected_one_takes_no_command(desk):
    desk.start("--", "cat")
    assert "oncall is already on call" in desk.refusal("--", "cat", name="OnCall")
    setup = setups.Setup("claude", str(desk.project), desk.room.id, "scout", 0)
    setups.save(desk.owner.home, "claude", desk.project, setup)
    assert "only Claude Code can answer from its sessions" in desk.refusal("--", "cat", name="scout")


def test_it_ends_with_a_reason_when_its_name_has_left(desk):
    responder = desk.start("--", "cat")
    wait_until(lambda: desk.attention() == "listening")
    desk.owner.text("leave", "--as", "oncall")
    assert responder.wait(60) == 1
    assert "no longer on call" in responder.log()
    assert "oncall" not in [each.title for each in desk.lead.room.sessions()]


def test_it_does_not_bring_back_a_name_that_has_left_the_relay_and_not_yet_its_home(desk):
    responder = desk.start("--", "cat")
    wait_until(lambda: desk.attention() == "listening")
    me = Participant.load("oncall", home=desk.owner.home)
    Caller(desk.room.owner.api, me.identity.credential).delete(
        f"{desk.room.relay_path}/standing/{me.session_id}"
    )
    assert responder.wait(60) == 1
    assert "oncall" not in [each.title for each in desk.lead.room.sessions()]


def test_a_dismissal_ends_it_with_its_child_and_only_rejoining_brings_it_back(desk):
    responder, other = desk.script(f"{SPAWNING} sleep 100"), desk.start("--", "cat", name="other")
    question = desk.lead.ask("Still there?", "oncall")
    wait_until(lambda: len(running(desk)) == 3)
    desk.room.dismiss("oncall")
    assert (responder.wait(10), running(desk)) == (1, [])
    assert "A moderator dismissed oncall" in responder.log() and "no longer on call" in responder.log()
    assert not list(desk.owner.home.rglob("*.failure.txt"))
    assert [each.state for each in desk.lead.question(question.entry_id).replies] == ["unavailable"]
    assert desk.outcome(desk.lead.ask("And you?", "other")) == "And you?"
    desk.room.dismiss("other")
    assert other.wait(10) == 1 and "A moderator dismissed other" in other.log()
    assert "A moderator dismissed oncall" in desk.refusal("--", "cat")
    desk.start("--rejoin", "--", "cat")
    assert desk.ask("Back?") == "Back?"


def test_a_damaged_ledger_is_named(desk):
    stop(desk.start("--from", "lead", "--", "cat"))
    (ledger,) = (desk.owner.home / "agents/on-call").glob("*.json")
    ledger.write_text('{"taken": 3}')
    assert f"{ledger} is damaged" in desk.refusal("--", "cat")


def test_an_answer_waits_for_a_relay_that_restarts(relay, scratch):
    with RelayProcess(scratch, relay.database) as own, Desk(make_room(own.api), scratch) as desk:
        responder = desk.script(HELD)
        question = desk.lead.ask("Before?", "oncall")
        wait_until(lambda: desk.lines("runs"))
        own.kill()
        (desk.project / "go").touch()
        wait_until(lambda: "Trying again" in responder.log())
        own.start()
        assert (desk.outcome(question), desk.ask("After?")) == ("Before?", "After?")
        assert len(desk.lines("runs")) == 2


def test_kills_at_any_moment_neither_lose_a_question_nor_answer_it_twice(desk):
    arguments = ["--per-hour", 1000, "--", "sh", "-c", "grep answer"]
    stop(desk.start(*arguments))
    questions = [
        desk.lead.ask(f"{'answer' if each % 3 else 'refuse'} {each}", "oncall") for each in range(60)
    ]
    for moment in range(15):
        responder = desk.start(*arguments)
        time.sleep(moment * 0.013)
        responder.kill()
        responder.wait()
    desk.start(*arguments)
    for question in questions:
        told = desk.outcome(question)
        assert told == question.content if "answer" in question.content else "exit status 1" in told
        assert thread(desk, question) == [question.content, told]
