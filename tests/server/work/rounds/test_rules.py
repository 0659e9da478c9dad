import pytest

from relay.server.messages.entries.rules import Delivery, Placement, Post, Request
from relay.server.work.rounds import rules
from relay.shared.errors import Refusal

DEADLINE = 1000
IN_THREAD = Post("informational", "Yes.", thread_id=7)


def round_with(*states, skipped=False, **fields):
    """Its members are a, b and so on, in these states."""
    members = [
        {"session_id": name, "state": state, "skipped": skipped}
        for name, state in zip("abc", states, strict=False)
    ]
    return {
        "round_id": 7,
        "entry_id": 7,
        "revision": 1,
        "max_revisits": 1,
        "state": "open",
        "sealed": True,
        "deadline_at": DEADLINE,
        "convener_session_id": "convener",
        "convener_machine_id": "laptop",
        "members": members,
    } | fields


@pytest.mark.parametrize("sealed", [True, False])
def test_a_members_post_is_an_answer_that_counts_until_the_deadline(sealed):
    round = round_with("pending", sealed=sealed)
    in_time, late = (rules.as_answer(round, IN_THREAD, "a", now) for now in (DEADLINE - 1, DEADLINE))
    assert (in_time.late, in_time.sealed, in_time.placement.owed) == (False, sealed, True)
    assert (late.late, late.sealed, late.placement.owed) == (True, sealed, False)


def test_a_skipped_members_answer_is_late():
    assert rules.as_answer(round_with("interrupted", skipped=True), IN_THREAD, "a", 0).late


@pytest.mark.parametrize(
    ("round", "post", "author"),
    [
        (round_with("pending"), IN_THREAD, "outsider"),
        (round_with("replied"), IN_THREAD, "a"),
        (round_with("interrupted", state="closed"), IN_THREAD, "a"),
        (round_with("pending"), Post("informational", "Why?", thread_id=7, ping=["b"]), "a"),
    ],
    ids=["outsider", "second answer", "closed", "pings somebody"],
)
def test_any_other_post_is_an_ordinary_one(round, post, author):
    assert rules.as_answer(round, post, author, 0) is None


def test_a_sealed_round_takes_no_ordinary_post_of_a_member_but_a_reply_that_it_owes():
    owed = Placement(7, answers=Request(9, 7, "convener", False, True, "pending"))
    rules.check_ordinary_post(round_with("replied"), IN_THREAD, "a", owed)
    rules.check_ordinary_post(round_with("replied", sealed=False), IN_THREAD, "a", Placement(7))
    with pytest.raises(Refusal, match="only one answer"):
        rules.check_ordinary_post(round_with("replied"), IN_THREAD, "a", Placement(7))


def test_a_sealed_rounds_thread_cannot_require_a_reply_of_a_member():
    question = Post("coordination", "Well?", thread_id=7, reply_required=True)
    placement = Placement(7, [Delivery("a", None, "pending")])
    with pytest.raises(Refusal, match="cannot require a reply"):
        rules.check_ordinary_post(round_with("pending"), question, "convener", placement)


def test_an_open_round_is_due_when_nobody_owes_an_answer_or_its_time_is_up():
    waiting = round_with("replied", "delivered")
    assert not rules.is_due(waiting, DEADLINE - 1) and rules.is_due(waiting, DEADLINE)
    assert rules.is_due(round_with("replied", "unavailable"), 0)
    assert not rules.is_due(round_with("replied", state="closed"), DEADLINE)


def test_the_outcome_says_how_many_answered():
    states = [("replied", "replied"), ("replied", "interrupted"), ("unavailable", "interrupted")]
    outcomes = [rules.outcome(round_with(*each)["members"]) for each in states]
    assert outcomes == ["complete", "partial", "blocked"]


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"convener_session_id": "another"}, "Only the session that convened"),
        ({"state": "open"}, "still open"),
        ({"revision": 2}, "used up"),
        ({"request_entry_id": 9}, "already awaits"),
    ],
)
def test_a_convener_revisits_a_closed_round_within_its_budget_and_one_request_at_a_time(fields, why):
    closed = round_with("replied", state="closed")
    rules.check_may_revisit(closed, "laptop", "convener")
    with pytest.raises(Refusal, match=why):
        rules.check_may_revisit(closed | fields, "laptop", "convener")
