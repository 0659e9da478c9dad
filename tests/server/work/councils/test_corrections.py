"""A correction reaches the recommendation, or the brief says that it did not."""

import pytest

from tests.support.councils import Council, agenda, step

TOO_LATE = "too late for the recommendation"


def test_a_correction_during_the_last_step_has_it_asked_again(lead, ann, bob, person):
    council = Council(lead, ann, bob, agenda=step("one", "chair"))
    person.publish("We have no Redis.", thread_id=council.id)
    council.answer(ann, "Redis.")
    again = council.question()["content"]
    assert "> We have no Redis." in again and "> Redis." in again and "Reconsider only" in again
    assert council.get()["open_round"]["reconsider"]
    council.answer(ann, "Postgres.")
    assert (council.ended()["outcome"], council.path_taken()) == ("complete", "one.1 one.2")
    assert "Postgres." in council.section("Recommendation") and TOO_LATE not in council.brief()


@pytest.mark.parametrize(
    ("answer", "outcome", "path"),
    [("Redis.", "partial", "one.1 one.2"), ("FINISH: Redis.", "complete", "one.1")],
)
def test_a_recommendation_that_missed_a_correction_stands_and_says_so(
    lead, ann, bob, person, answer, outcome, path
):
    council = Council(lead, ann, bob, agenda=step("one", "chair", may=["finish"]))
    person.publish("We have no Redis.", thread_id=council.id)
    council.answer(ann, answer)
    if outcome == "partial":
        council.question()
        council.skip(ann)
    assert (council.ended()["outcome"], council.path_taken()) == (outcome, path)
    assert "Redis." in council.section("Recommendation") and TOO_LATE in council.section("Question")


def test_nobody_is_asked_again_for_a_correction_of_their_own(lead, bob, person):
    council = Council(lead, person, bob, agenda=step("one", "chair"))
    person.publish("I am on it.", thread_id=council.id)
    council.answer(person)
    assert council.path_taken() == "one.1" and TOO_LATE not in council.brief()


@pytest.mark.slow
def test_a_brief_has_every_correction(lead, ann, bob, person):
    council = Council(lead, ann, bob, agenda=agenda(step("one"), step("two")))
    for number in range(101):
        person.publish(f"Fact {number}.", thread_id=council.id)
    assert council.section("Question").count("Fact ") == 101
