"""What a member of a sealed step writes is not published by surprise, and no answer is left behind."""

import pytest

from tests.support.api import refused
from tests.support.builders import ids
from tests.support.councils import Council, agenda, step
from tests.support.participants import Actor

PROPOSAL = "Correction: use zebrafish."
SEALED_SECOND = agenda(step("one", "critic"), step("two", sealed=True), step("three", "critic"))


@pytest.fixture
def pat(room):
    """A person who takes part."""
    actor = Actor(room, "pat")
    room.mark_person(actor.session)
    return actor


def preview(actor, **intent):
    return actor.machine.post(f"{actor.path}/preview", intent)


@pytest.mark.parametrize("has_answered", [False, True])
def test_a_seated_persons_proposal_is_refused_in_each_of_the_councils_threads(
    room, lead, pat, bob, has_answered
):
    council = Council(lead, pat, bob, agenda=SEALED_SECOND)
    earlier = council.answer(bob)["thread_id"]
    sealed = council.question()["entry_id"]
    if has_answered:
        council.answer(pat.session, "Mine.")
    for thread in (council.id, earlier):
        foreseen = preview(pat, thread=thread, beginning="Correction:")["refusal"]
        assert (f"reply to #{sealed}" in foreseen) != has_answered and foreseen.endswith("CORRECTION:")
        for action, fields in (
            ("post", {"thread": thread}),
            ("post", {"thread": thread, "to": ["all"]}),
            ("ask", {"thread": thread, "to": ["lead"]}),
            ("reply", {"entry_id": thread}),
        ):
            with refused(409, "conflict") as refusal:
                pat.do(action, PROPOSAL, **fields)
            assert refusal.value.response.json()["error"]["message"] == foreseen
        with refused(409, "conflict"):
            pat.session.publish(PROPOSAL, thread_id=thread)
    assert "zebrafish" not in str(room.entries())


def test_a_seated_person_corrects_on_purpose_and_an_agent_cannot(room, lead, pat, bob):
    council = Council(lead, pat, bob, agenda=agenda(step("one", sealed=True), step("two")))
    effect = preview(pat, thread=council.id, beginning="CORRECTION:")["effect"]
    assert effect == {"counts_as": "correction", "answers": None, "ping": [bob.id]}
    pat.do("post", "CORRECTION: We have no Redis.", thread=council.id, expect=effect)
    with refused(409, "conflict"):
        bob.publish("CORRECTION: Use Postgres.", thread_id=council.id)
    assert "zebrafish" not in str(council.answer(pat.session, "CORRECTION: zebrafish"))
    council.answer(bob)
    assert "> CORRECTION: We have no Redis." in council.question()["content"]
    assert preview(pat, thread=council.id)["effect"]["counts_as"] == "correction"


def test_a_reply_that_is_owed_goes_through_and_one_that_was_declined_does_not(room, lead, pat, bob):
    council = Council(lead, pat, bob, agenda=SEALED_SECOND)
    owed, declined = (lead.ask(pat.session, thread_id=council.id)["entry_id"] for _ in range(2))
    pat.do("decline", entry_id=declined)
    council.answer(bob)
    council.question()
    with refused(409, "conflict"):
        pat.do("post", PROPOSAL, thread=council.id)
    assert pat.do("reply", entry_id=owed)["reply_to"] == owed


def test_the_threads_of_a_child_that_has_ended_are_sealed_with_its_parent(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=step("one", "chair", sealed=True, may=["council"]))
    council.answer(ann, "COUNCIL: Which index?")
    inner = council.answer(ann)["thread_id"]
    child = council.until(lambda found: found["last_step"] == "one.2")["steps"][1]["council_id"]
    for thread in (child, inner):
        with refused(409, "conflict"):
            ann.publish(PROPOSAL, thread_id=thread)


@pytest.mark.parametrize("end", ["cancel", "skip", "deadline", "member leaves", "convener leaves"])
def test_however_a_step_ends_its_council_ends_after_all_of_its_large_answers(room, clock, end):
    lead, slow = (room.standing(name, room.admit()) for name in ("lead", "slow"))
    members = [room.standing(name) for name in ("ann", "bob", "eve")]
    council = Council(lead, *members, slow, agenda=step("one", sealed=True, deadline=20))
    for number, member in enumerate(members):
        council.answer(member, "long " * 10_000 + f"end{number}")
    if end == "cancel":
        council.cancel()
    elif end == "skip":
        council.skip(slow)
    elif end == "member leaves":
        room.remove(slow.machine)
    else:
        if end == "convener leaves":
            room.remove(lead.machine)
        clock.advance(21)
    ended = council.ended()
    brief = council.brief()
    assert [brief.count(f"end{number}") for number in range(3)] == [1] * 3
    (one,) = ended["steps"]
    closed = room.owner.get(f"{room.relay_path}/rounds/{one['round_id']}")
    assert one["outcome"] == "partial" and closed["closing_entry_id"] < ended["ending_entry_id"]
    if end == "cancel":
        assert ids(lead.inbox()) == [ended["ending_entry_id"]]
        assert "No more answers are wanted" in str(room.entries(thread_id=one["round_id"], limit=5))
