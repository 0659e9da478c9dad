"""Nobody owes an answer to what has been redacted, and nothing waits for one."""

import runpy
from pathlib import Path

import pytest

from tests.support.rounds import Round
from tests.support.tasks import Worker
from tests.support.waiting import wait_until


def redact(room, entry_id):
    return room.owner.post(f"{room.relay_path}/entries/{entry_id}/redact")


def test_a_gateway_no_longer_owes_it_and_an_answer_that_was_given_stays(room, author, reviewer):
    other = room.standing("other")
    question = author.ask(reviewer, other)
    other.publish("Yes", reply_to=question["entry_id"])
    redact(room, question["entry_id"])
    assert room.states(question) == {reviewer.id: "interrupted", other.id: "replied"}
    assert reviewer.pending() == []
    # One that was already writing is not refused.
    assert reviewer.publish("No", reply_to=question["entry_id"])["reply_to"] == question["entry_id"]


def test_its_round_closes_with_the_answers_so_far(room, author, reviewer):
    other = room.standing("other")
    round = Round(author, reviewer, other)
    round.answer(other)
    redact(room, round.id)
    assert room.owner.get(f"{room.relay_path}/rounds/{round.id}")["outcome"] == "partial"
    assert reviewer.pending() == []


def test_the_upgrade_withdraws_what_an_earlier_release_redacted(relay, room, author, reviewer):
    other = room.standing("other")
    question, kept, round = author.ask(reviewer), author.ask(reviewer), Round(author, reviewer, other)
    round.answer(other)
    relay.database.execute(f"""
        UPDATE entries SET redacted_at = 1
        WHERE room_id = '{room.id}' AND entry_id IN ({question["entry_id"]}, {round.id})
    """)
    migration = Path(__file__).parents[3] / "migrations/versions/0025_redacted_questions.py"
    for each in runpy.run_path(str(migration))["WITHDRAW"]:
        relay.database.execute(f"{each} AND room_id = '{room.id}'")
    assert [each["entry_id"] for each in reviewer.pending()] == [kept["entry_id"]]
    assert wait_until(lambda: round.get().get("outcome"), 60) == "partial"


@pytest.mark.parametrize("which", ["the task that is its own offer", "a later offer", "the task behind it"])
def test_an_offered_task_is_open_again_and_nobody_has_declined_it(room, which):
    lead, scout = Worker(room, "lead"), Worker(room, "scout")
    task_id = lead.add(to="scout") if "own" in which else lead.add()
    if "own" not in which:
        lead.change("assign", task_id, to="scout")
    [offer] = scout.owed()
    redact(room, offer["entry_id"] if "later" in which else task_id)
    assert (lead.task(task_id)["state"], scout.owed(), lead.concerns()) == ("open", [], {})
    assert lead.pinged() == ["task.reopened"]
    assert scout.change("take", task_id)["state"] == "working"


def test_a_task_that_was_returned_stays_with_its_holder(room):
    lead, scout = Worker(room, "lead"), Worker(room, "scout")
    task_id = lead.add(to="scout")
    scout.change("finish", task_id, "Done.")
    lead.change("return", task_id, "Use hunter2.")
    redact(room, scout.owed()[0]["entry_id"])
    assert (lead.task(task_id)["state"], scout.owed()) == ("working", [])
    assert scout.change("finish", task_id, "Done again.")["state"] == "review"
