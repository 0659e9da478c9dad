"""What a convener is told afterwards is true, and said once."""

from tests.server.work.councils.test_reports import send
from tests.support.attachments import uploads
from tests.support.councils import Council


def test_the_brief_names_the_files_and_gives_no_command_that_needs_their_room(lead, ann, bob):
    council = Council(lead, ann, bob, attachments=uploads(lead, {"plan.txt": b"A plan."}))
    council.cancel()
    assert "`plan.txt`" in council.section("Question") and "relay fetch" not in council.brief()
    assert "cancelled by the machine laptop." in council.section("Recommendation")


def test_what_only_the_chair_was_not_shown_names_its_step(lead, ann, bob):
    council = Council(lead, ann, bob, agenda="review")
    council.answer(ann, "NO FINDINGS")
    council.answer(bob, "NO FINDINGS")
    send(council, ann, "reply", content="Merge it.", not_shown="the end")
    council.ended()
    assert "In merge.1, desktop / ann was not shown: the end" in council.section("Unknowns")


def test_nobody_held_the_role_of_a_step_that_was_passed_over(lead, ann):
    council = Council(lead, ann, agenda="review")
    council.answer(ann, "NO FINDINGS")
    council.ended()
    assert "ann: member." in council.section("Members") and "critic" not in council.brief()


def test_a_cancelled_review_says_who_cancelled_it_once(lead, ann):
    council = Council(lead, ann, agenda="review")
    council.cancel()
    assert "The review was cancelled." in council.section("Findings")
    assert council.brief().count("cancelled by") == 1


def test_a_stand_in_has_its_role_and_is_introduced_once(lead, ann, bob):
    council = Council(lead, ann, bob)
    council.answer(ann)
    council.answer(bob)
    send(council, ann, "decline", failure="out_of_credit")
    while council.until(lambda found: "open_round" in found or found["state"] == "ended").get("open_round"):
        council.answer(bob)
    assert "chair" in council.section("Members").partition("bob: ")[2]
    assert council.brief().count("was replaced by") == 1


def test_a_step_is_among_what_the_convener_sent_only_while_it_is_owed(lead, ann, bob):
    council = Council(lead, ann, bob)
    council.answer(ann)
    council.answer(bob)
    owed = council.question()["entry_id"]
    assert [each["entry_id"] for each in lead.machine.get(f"{council.own(lead)}/sent")] == [owed]
