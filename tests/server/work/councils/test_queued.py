"""Time that a member spends queueing for its model's host."""

from tests.support.api import refused
from tests.support.councils import Council, step


def test_queueing_starts_the_time_again_within_a_bound(room, lead, ann, bob, clock):
    council = Council(lead, ann, bob, agenda=step("one", deadline=100))
    question = council.question()

    def queued(member):
        body = {"entry_id": question["entry_id"]}
        return (
            member.machine.post(f"{council.own(member)}/queued", body)["deadline_at"] - question["created_at"]
        )

    clock.advance(80)
    assert queued(bob) >= 180_000
    clock.advance(70)
    council.answer(ann)
    for owes_nothing in (ann, lead):
        with refused(409, "conflict"):
            queued(owes_nothing)
    queued(bob)
    clock.advance(70)
    assert queued(bob) == queued(bob) == 300_000
    council.answer(bob)
    assert council.ended()["outcome"] == "complete"
