"""A council with one member, and one that outlasts its chair or critic."""

import pytest

from tests.support.councils import Council, agenda, step


@pytest.fixture
def cat(room):
    return room.standing("cat", room.admit())


def decline(council, member):
    body = {"entry_id": council.question()["entry_id"], "content": "Signed out."}
    member.machine.post(f"{council.own(member)}/decline", body)


def only(council, member, content="Postgres."):
    question = council.question()
    assert question["ping"] == [member.id]
    council.answer(member, content)
    return question["content"]


def stand_ins(council):
    found = [each for each in council.ended()["steps"] if "stand_in" in each]
    return [(each["name"], each["stand_in"]["session_id"], each["stand_in"]["replaces"]) for each in found]


@pytest.mark.parametrize(
    ("preset", "path", "passed"),
    [("council", "propose.1 draft.1", ["check", "respond"]), ("debate", "position.1 summarise.1", ["rebut"])],
)
def test_one_member_is_enough_and_is_no_second_opinion(lead, ann, preset, path, passed):
    council = Council(lead, ann, agenda=preset)
    assert len(council.opened["steps_ahead"]) == 1
    only(council, ann)
    assert "claim no second opinion" in only(council, ann, "Postgres it is.")
    ended = council.ended()
    assert (council.path_taken(), ended["outcome"], ended["passed_over"]) == (path, "complete", passed)
    assert "there was no second opinion" in council.log() and "> Postgres it is." in council.log()


def test_a_chair_that_missed_a_deadline_is_not_waited_for_again(lead, ann, bob, cat, clock):
    council = Council(lead, ann, bob, cat, deadline_seconds=20)
    council.answer(bob)
    council.answer(cat)
    clock.advance(21)
    council.until(lambda found: found["last_step"] == "draft.1")
    for member in (bob, cat, bob):
        only(council, member)
    assert stand_ins(council) == [("draft", bob.id, ann.id), ("respond", bob.id, ann.id)]
    assert council.ended()["outcome"] == "partial" and "second opinion" not in council.log()


def test_a_chair_and_a_critic_that_fail_in_their_own_steps_are_replaced(room, lead, ann, bob, cat):
    dan = room.standing("dan", room.admit())
    council = Council(lead, ann, bob, cat, dan)
    for member in (ann, bob, cat, dan):
        council.answer(member)
    decline(council, ann)
    again = only(council, bob, "The draft.")
    assert "Nobody answered" not in again and "corrected" not in again and "Reconsider" not in again
    decline(council, dan)
    assert "> The draft." in only(council, cat)
    only(council, bob)
    assert council.path_taken() == "propose.1 draft.1 draft.2 check.1 check.2 respond.1"
    assert stand_ins(council)[:2] == [("draft", bob.id, ann.id), ("check", cat.id, dan.id)]


def test_the_last_member_chairs_and_is_not_its_own_critic(lead, ann, bob):
    council = Council(lead, ann, bob)
    council.answer(ann)
    council.answer(bob)
    decline(council, ann)
    only(council, bob)
    assert "Passed over, for want of a second member: check." in only(council, bob)
    assert council.path_taken() == "propose.1 draft.1 draft.2 respond.1"
    assert council.ended()["passed_over"] == ["check"]


def test_a_chair_that_came_back_takes_over_from_a_stand_in_that_fails(lead, ann, bob):
    council = Council(
        lead, ann, bob, agenda=agenda(step("a"), step("b", "chair"), step("c"), step("d", "chair"))
    )
    decline(council, ann)
    council.answer(bob)
    only(council, bob)
    council.answer(ann)
    council.answer(bob)
    decline(council, bob)
    only(council, ann)
    assert (council.path_taken(), council.ended()["outcome"]) == ("a.1 b.1 c.1 d.1 d.2", "partial")


def test_a_named_chair_is_asked_whatever_it_did_and_never_replaced(lead, ann, bob):
    council = Council(lead, ann, bob, roles=[{"role": "chair", "name": "ann"}])
    decline(council, ann)
    council.answer(bob)
    decline(council, ann)
    assert (council.path_taken(), council.ended()["outcome"]) == ("propose.1 draft.1", "blocked")


def test_a_council_is_blocked_once_every_stand_in_has_failed(lead, ann, bob):
    council = Council(lead, ann, bob)
    council.answer(ann)
    council.answer(bob)
    decline(council, ann)
    decline(council, bob)
    assert (council.path_taken(), council.ended()["outcome"]) == ("propose.1 draft.1 draft.2", "blocked")


def test_a_council_that_the_release_before_opened_goes_on_as_it_was(relay, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=agenda(step("one"), step("two", "chair", sees=["one"])))
    relay.database.value("UPDATE councils SET options = NULL WHERE council_id = $1", council.id)
    decline(council, ann)
    council.answer(bob)
    assert "`bob` on `desktop`, in one.1" in only(council, ann)
    assert stand_ins(council) == []


def test_the_release_before_can_read_what_is_stored(relay, lead, ann, bob):
    stored = "SELECT agenda::text || participants::text FROM councils WHERE council_id = $1"
    text = relay.database.value(stored, Council(lead, ann, bob).id)
    assert [key for key in ("sealed", "blind", "alone", "label", "members") if f'"{key}":' in text] == [
        "sealed"
    ]
