"""What cannot be answered now waits, and its asker is told once."""

import json
import time

import psutil
import pytest

from relay.agents.responder.prompt_text import minute
from relay.client import Participant
from tests.agents.responder.desk import Desk, stop
from tests.support.builders import make_room
from tests.support.server import RelayProcess
from tests.support.tenants import Tenant
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

COUNTING = "echo run >> runs; cat"


def ledger_of(desk):
    (path,) = (desk.owner.home / "agents/on-call").glob("*.json")
    return path


def taken(desk):
    return json.loads(ledger_of(desk).read_text())["taken"]


def said_by_oncall(desk):
    return [each.content for each in desk.lead.room.history() if each.author_title == "oncall"]


def limit_files(process, size):
    """At 0, no write to any file succeeds, as on a full disk. That includes the log."""
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))


def test_of_300_waiting_questions_none_is_declined_and_each_asker_gets_one_notice(desk):
    stop(desk.script(COUNTING))
    other = desk.colleague("other", "elsewhere")
    asked = [desk.lead.ask(f"Q{number}", "oncall").entry_id for number in range(299)]
    last = other.ask("Mine", "oncall")
    first = desk.script(COUNTING, "--per-hour", 2)
    many, one = desk.notice(), desk.notice(other)
    one_began, two_began = taken(desk)
    assert f"Your 297 questions from #{asked[2]} to #{asked[-1]} stay open." in many.content
    assert f"The first waits until about {minute(one_began + 3600)}" in many.content
    assert f"waits until about {minute(two_began + 149 * 3600)}" in one.content
    assert (one.thread_id, one.reply_to, one.reply_required) == (last.entry_id, None, False)
    first.kill()
    first.wait()

    second = desk.script(COUNTING, "--per-hour", 2)
    later = other.ask("And this", "oncall")
    assert f"#{later.entry_id} stays open" in desk.notice(other).content
    assert (len(said_by_oncall(desk)), len(desk.lines("runs"))) == (5, 2)
    assert all(desk.lead.room.entry(each).replies[0].is_open for each in asked[2:])
    stop(second)
    desk.script(COUNTING, "--per-hour", 4)
    assert [desk.lead.wait_for_answers(each, 60).answers[0].content for each in asked[2:4]] == ["Q2", "Q3"]


def test_a_question_is_answered_when_its_turn_comes(desk):
    first = desk.script(COUNTING, "--per-hour", 1)
    desk.ask("One")
    question = desk.lead.ask("Two", "oncall")
    desk.notice()
    stop(first)
    saved = json.loads(ledger_of(desk).read_text())
    turn = time.time() + 5
    ledger_of(desk).write_text(json.dumps(saved | {"taken": [turn - 3600]}))
    desk.script(COUNTING, "--per-hour", 1)
    assert desk.outcome(question) == "Two"
    assert taken(desk)[0] >= turn and len(said_by_oncall(desk)) == 3


def test_a_notice_that_an_earlier_life_sent_just_before_its_end_is_the_only_one(desk):
    first = desk.script(COUNTING, "--per-hour", 1)
    desk.ask("One")
    stop(first)
    question = desk.lead.ask("Two", "oncall").entry_id
    earlier = Participant.load("oncall", home=desk.owner.home)
    earlier.post("Soon.", "lead", thread=question, key=f"waits-{question}")
    desk.script(COUNTING, "--per-hour", 1)
    wait_until(lambda: not earlier.unread("addressed").entries)
    assert said_by_oncall(desk) == ["One", "Soon."]


def test_past_the_budget_a_stranger_and_a_round_that_closes_first_are_declined_at_once(desk):
    desk.script(COUNTING, "--per-hour", 1, "--from", "lead")
    desk.ask("One")
    patient = desk.lead.rounds.open("Tomorrow?", ["oncall", "owner"], deadline_seconds=86_400)
    assert desk.notice().thread_id != patient.round_id
    assert all(each.is_open for each in desk.lead.rounds.get(patient.round_id).members)
    assert desk.ask("Me?", desk.colleague("stranger", "elsewhere")).endswith("its owner has named.")
    desk.lead.rounds.open("Today?", ["oncall", "owner"], deadline_seconds=600)
    wait_until(lambda: said_by_oncall(desk)[-1].endswith("used up until after this round's deadline."))


def test_two_responders_past_their_budgets_do_not_answer_each_others_notices(desk):
    for name in ("oncall", "other"):
        desk.script(COUNTING, "--per-hour", 1, name=name)
    desk.lead.ask("One", ["oncall", "other"], wait=60)
    both = [Participant.load(name, home=desk.owner.home) for name in ("oncall", "other")]
    both[0].ask("Yours?", "other")
    both[1].ask("And yours?", "oncall")
    wait_until(lambda: len([*desk.lead.room.history()]) >= 7)
    wait_until(lambda: not any(each.unread("addressed").entries for each in both))
    assert len([*desk.lead.room.history()]) == 7


def test_an_asker_who_has_left_cannot_be_told_and_stops_nothing(desk):
    first = desk.script(COUNTING, "--per-hour", 1)
    desk.ask("One")
    stop(first)
    gone = desk.colleague("gone", "elsewhere")
    gone.ask("Two", "oncall")
    gone.leave()
    desk.lead.ask("Three", "oncall")
    desk.script(COUNTING, "--per-hour", 1)
    assert desk.notice()


def test_a_notice_that_the_tenants_quota_refuses_is_logged_and_its_question_stays_open(relay, tmp_path):
    tenant = Tenant(relay.api)
    with Desk(tenant.room(), tmp_path) as desk:
        responder = desk.script(COUNTING, "--per-hour", 1)
        desk.ask("One")
        tenant.change(max_bytes=20)
        question = desk.lead.ask("Two", "oncall")
        wait_until(lambda: "its asker could not be told" in responder.log())
        assert desk.lead.question(question.entry_id).is_open


def test_on_a_full_disk_it_stays_on_call_through_an_outage_and_answers_once_there_is_room(relay, scratch):
    with RelayProcess(scratch, relay.database) as own, Desk(make_room(own.api), scratch) as desk:
        responder = desk.script("cat", "--per-hour", 1)
        limit_files(responder, 0)
        own.restart()
        question = desk.lead.ask("Full?", "oncall")
        assert "waits until that is mended" in desk.notice().content
        limit_files(responder, psutil.RLIM_INFINITY)
        assert desk.outcome(question) == "Full?"
        assert len(said_by_oncall(desk)) == 2
        stop(responder)


def test_a_ledger_that_cannot_be_written_stops_no_answer_and_still_bounds_them(desk):
    responder = desk.script("cat", "--per-hour", 2)
    limit_files(responder, 20)  # Enough for a short question.
    assert [desk.ask("One"), desk.ask("Two")] == ["One", "Two"]
    desk.lead.ask("Three", "oncall")
    assert "budget of 2" in desk.notice().content
    limit_files(responder, psutil.RLIM_INFINITY)
    desk.lead.ask("Four", "oncall")
    desk.notice()
    assert len(taken(desk)) == 2


def test_a_program_that_fails_on_a_full_disk_is_run_again_once_there_is_room(desk):
    responder = desk.script("seq 100 > notes && cat")
    limit_files(responder, 20)
    question = desk.lead.ask("Noted?", "oncall")
    assert "its disk is full" in desk.notice().content
    limit_files(responder, psutil.RLIM_INFINITY)
    assert desk.outcome(question) == "Noted?"
