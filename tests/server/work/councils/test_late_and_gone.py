"""Answers that come too late, and participants that have gone."""

import pytest

from tests.support.api import refused
from tests.support.builders import ids
from tests.support.councils import Council, agenda, step
from tests.support.participants import Actor
from tests.support.tenants import ADMIN


def test_a_late_answer_does_not_ping_the_convener(room, lead, ann):
    slow, slower = Actor(room, "slow"), Actor(room, "slower")
    council = Council(lead, ann, slow, slower, agenda=agenda(step("one"), step("two", "chair")))
    question = council.question()["entry_id"]
    council.skip(slow)
    council.skip(slower)
    council.answer(ann)
    council.question()
    slow.do("reply", "During the next step.", entry_id=question)
    council.answer(ann)
    ended = council.ended()
    slower.do("reply", "After the end.", entry_id=question)
    assert ids(lead.inbox(limit=50)) == [ended["ending_entry_id"]]
    assert room.entries(thread_id=question)["entries"][-1]["content"] == "After the end."


def test_a_move_past_the_deadline_is_refused_though_its_step_has_not_closed(relay, lead, ann, bob, clock):
    council = Council(lead, ann, bob, agenda=step("one", may=["finish"], deadline=20))
    # The job that would close it finds nothing due.
    relay.database.value(
        "UPDATE revisions SET due_at = due_at + 60000 WHERE round_id = $1",
        council.opened["open_round"]["round_id"],
    )
    clock.advance(21)
    with refused(409, "conflict"):
        council.move(ann, "finish")


def test_a_late_answer_cannot_show_while_its_step_is_sealed_again(room, lead, ann, bob, person):
    council = Council(lead, ann, bob, person, agenda=step("one", sealed=True, may=["revisit"]))
    first = council.question()["entry_id"]
    council.skip(bob)
    council.skip(person)
    council.answer(ann, "REVISIT one: Again.")
    assert council.question()["entry_id"] != first
    for member in (bob, person):
        for place in ("reply_to", "thread_id"):
            with refused(409, "conflict"):
                member.publish("Redis.", **{place: first})


def test_a_gate_lapses_in_a_paused_room(room, lead, ann, bob, clock):
    steps = agenda(step("one", "chair", may=["finish"], gate=True, deadline=20), step("two"))
    council = Council(lead, ann, bob, agenda=steps)
    council.answer(ann, "FINISH: Enough.")
    council.until(lambda found: "gate" in found)
    room.owner.post(f"{room.relay_path}/pause")
    clock.advance(21)
    (held,) = council.until(lambda found: "gate" not in found)["steps"]
    assert held["move"]["state"] == "lapsed"
    room.owner.post(f"{room.relay_path}/resume")
    assert council.question()["title"].endswith("two.1")


def test_a_dismissed_convener_asks_nothing_more(room, lead, ann, bob):
    council = Council(lead, ann, bob)
    room.dismiss("lead")
    council.answer(ann)
    council.answer(bob)
    assert council.until(lambda found: "outcome" in found["steps"][0])["cancelled"]
    assert council.path_taken() == "propose.1" and "its convener was dismissed" in council.log()


def test_a_dismissed_member_is_not_waited_for(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=agenda(step("one"), step("two")))
    council.answer(ann)
    room.dismiss("bob")
    council.answer(ann)
    assert [each["outcome"] for each in council.ended()["steps"]] == ["partial", "partial"]


def test_another_machine_cannot_answer_under_the_name_of_one_that_left(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=agenda(step("one"), step("two")))
    room.remove(bob.machine)
    other = room.session(room.admit(), id=bob.id)
    for _ in ("one", "two"):
        with refused(409, "conflict"):
            council.answer(other)
        council.answer(ann)
    assert council.ended()["outcome"] == "partial"


@pytest.mark.parametrize("then", ["resumed", "removed"])
def test_a_suspended_convener_asks_nothing_until_it_is_resumed_or_removed(api, room, ann, bob, then):
    lead = room.standing("lead", room.admit())
    council = Council(lead, ann, bob, agenda=agenda(step("one", "chair"), step("two")))
    api.admin.post(f"{ADMIN}/machines/{lead.machine.id}/suspend")
    council.answer(ann)
    assert len(council.until(lambda found: "outcome" in found["steps"][0])["steps"]) == 1
    if then == "resumed":
        api.admin.post(f"{ADMIN}/machines/{lead.machine.id}/resume")
        assert council.question()["title"].endswith("two.1")
    else:
        room.remove(lead.machine)
        assert council.ended()["cancelled"]
