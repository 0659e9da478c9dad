"""Who may ask, how often, and what starts no run."""

import time

import pytest

from relay.agents.responder.ledger import Ledger
from tests.agents.responder.desk import stop
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

COUNTING = "echo run >> runs; cat"
NOT_NAMED = "only those whom its owner has named."


def test_a_question_leaves_the_budget_after_an_hour_even_if_the_clock_is_set_back(tmp_path, monkeypatch):
    ledger = Ledger(tmp_path / "ledger.json", "cat")

    def wait_at(minute):
        monkeypatch.setattr(time, "time", lambda: 10**9 + minute * 60)
        return 0 if ledger.spend(2) else (ledger.turn(2, 0) - time.time()) / 60

    assert [wait_at(each) for each in (0, 10, 20, 60, 61, -1000, -940)] == [0, 0, 40, 0, 9, 60, 0]


def test_from_is_not_fooled_by_a_borrowed_name_even_after_a_restart(desk, room):
    first = desk.script(COUNTING, "--from", "Lead", "--per-hour", 1)
    oncall = next(each.session_id for each in desk.lead.room.sessions() if each.title == "oncall")
    namesake = room.session(room.admit(), title="lead")

    def told_to_namesake():
        asked = namesake.publish("Me too?", ping=[oncall], reply_required=True)
        return desk.lead.question(asked["entry_id"], timeout=60).declines[0].content

    assert told_to_namesake().endswith(NOT_NAMED)
    assert desk.ask("Mine") == "Mine"
    stop(first)
    assert "could be" in desk.refusal("--from", "lead", "--", "cat", name="another")
    desk.script(COUNTING, "--from", "lead")
    assert told_to_namesake().endswith(NOT_NAMED)
    assert len(desk.lines("runs")) == 1


def test_from_takes_a_machine_or_one_name_on_it(desk):
    ops = desk.colleague("ops", "server")
    intern = ops.join(desk.room.id, "intern", home=ops.home.folder)
    desk.script(COUNTING, "--from", "tower", "--from", f"{ops.identity.machine_id}/ops")
    assert [desk.ask("Yes?"), desk.ask("Yes?", ops)] == ["Yes?", "Yes?"]
    assert desk.ask("Yes?", intern).endswith(NOT_NAMED)
    assert "is nobody who is in the room" in desk.refusal("--from", "nobody", "--", "cat", name="another")


def test_two_responders_do_not_keep_each_other_talking(desk):
    desk.script(COUNTING)
    desk.script(COUNTING, name="other")
    desk.owner.json("ask", "Talk to me.", "--to", "oncall", "--as", "other")
    wait_until(lambda: len([*desk.lead.room.history()]) == 2)
    desk.lead.post("For your information.", ["oncall", "other"])
    # Each takes things in order, so whatever came before has been dealt with.
    desk.lead.ask("Done?", ["oncall", "other"], wait=60)
    assert (len(desk.lines("runs")), len([*desk.lead.room.history()])) == (3, 6)


def test_a_paused_room_starts_no_run(desk, room):
    desk.script("cat >> asked; echo Yes")
    room.owner.post(f"/relay/v1/rooms/{room.id}/pause")
    question = desk.lead.ask("Now?", "oncall")
    assert desk.lead.question(question.entry_id, timeout=1).is_open
    assert not desk.lines("asked")
    room.owner.post(f"/relay/v1/rooms/{room.id}/resume")
    assert desk.outcome(question) == "Yes"
