import pytest
from markdown_it import MarkdownIt

from tests.support.api import refused
from tests.support.builders import ids
from tests.support.rounds import Round


@pytest.fixture
def closed(author, reviewer, tester):
    def make(convener=author, members=(reviewer, tester), **fields):
        round = Round(convener, *members, **fields)
        for member in members:
            round.answer(member, f"First from {member.title}.")
        return round

    return make


def test_a_revisit_appends_a_revision_within_its_budget_and_rewrites_nothing(closed, reviewer, tester):
    round = closed()
    first, log = round.get(), round.thread()
    tester.drop()
    second = round.as_convener("revisit", reason="The load doubled.", idempotency_key="again")
    assert round.as_convener("revisit", reason="The load doubled.", idempotency_key="again") == second
    assert (second["revision"], second["state"], round.seat(tester)["state"]) == (2, "open", "unavailable")
    assert "The load doubled." in reviewer.pending()[0]["content"]
    with refused(409, "conflict"):
        round.as_convener("decision", decision="Too soon.")
    assert "Second" not in reviewer.publish("Second.", thread_id=round.id)["content"]
    assert round.get()["outcome"] == "partial" and len(round.woke_convener()) == 2
    assert round.get()["earlier_revisions"][0].items() <= first.items() and round.thread()[: len(log)] == log
    with refused(409, "conflict") as caught:
        round.as_convener("revisit", reason="Once more.")
    assert "budget" in caught.value.message


def test_only_the_convener_revisits_or_decides(closed, reviewer):
    round = closed()
    for action, fields in (("revisit", {"reason": "Mine."}), ("decision", {"decision": "Mine."})):
        with refused(403, "forbidden"):
            reviewer.machine.post(f"{round.path}/{action}", {"session_id": reviewer.id} | fields)


def test_a_revisit_can_need_a_moderator_whose_refusal_leaves_the_round_closed(
    room, closed, author, reviewer, tester
):
    person = room.mark_person(room.session())
    round = closed(reviewer, (author, tester), revisit_needs_approval=True)
    asked = round.as_convener("revisit", reason="New facts.")
    assert (asked["state"], ids(person.inbox()), tester.pending()) == (
        "closed",
        [asked["request_entry_id"]],
        [],
    )
    with refused(403, "forbidden"):
        reviewer.machine.post(f"{round.path}/approve")
    assert room.owner.post(f"{round.path}/refuse")["state"] == "closed"
    assert "refused" in reviewer.inbox()["entries"][-1]["content"]
    with refused(409, "conflict"):
        room.owner.post(f"{round.path}/approve")

    round.as_convener("revisit", reason="Newer facts.")
    room.owner.post(f"{room.relay_path}/pause")
    with refused(409, "conflict"):
        room.owner.post(f"{round.path}/approve")
    room.owner.post(f"{room.relay_path}/resume")
    assert room.owner.post(f"{round.path}/approve")["revision"] == 2
    (question,) = tester.pending()
    assert "Newer facts." in question["content"] and question["author_session_id"] == reviewer.id


def test_decisions_are_listed_searched_superseded_and_redacted(room, closed, author):
    def decisions(**query):
        page = room.owner.get(f"{room.relay_path}/decisions", **query)
        return [(each["decision"], each.get("dissent"), each["superseded"]) for each in page["entries"]]

    round = closed()
    author.publish("Decision: Redis, says a plain post.")
    round.as_convener("decision", decision="Use Postgres 🐘.\n\nDissent: none?", dissent="Redis is quicker.")
    latest = round.as_convener("decision", decision="Use both.")["decision_entry_id"]
    first = ("Use Postgres 🐘.\n\nDissent: none?", "Redis is quicker.", True)
    assert decisions() == [("Use both.", None, False), first]
    assert decisions(q="redis") == decisions(before=latest) == [first]
    room.owner.post(f"{room.relay_path}/entries/{latest}/redact")
    assert decisions(limit=1) == [("[redacted]", None, False)]


def test_the_brief_has_question_coverage_answers_by_revision_and_decision(closed, reviewer, tester):
    round = closed()
    round.as_convener("revisit", reason="Check again.")
    round.answer(reviewer, "```\n## Decision")
    round.skip(tester)
    round.as_convener("decision", decision="Postgres.", dissent="One is unsure.")
    brief = round.brief()
    tokens = MarkdownIt().parse(brief)
    sections = [
        tokens[at + 1].content
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.tag == "h2"
    ]
    assert sections == ["Question", "Coverage", "Answers, revision 1", "Answers, revision 2", "Decision"]
    for text in (
        "Which queue",
        "Revision 2: partial, 1 of 2",
        "First from tester.",
        "tester: skipped",
        "One is unsure.",
    ):
        assert text in brief


@pytest.mark.parametrize("is_person", [True, False], ids=["person", "agent"])
def test_an_approved_revisit_counts_toward_the_ping_budget_unless_its_convener_is_a_person(
    room, closed, author, reviewer, tester, is_person
):
    if is_person:
        room.mark_person(reviewer)
    round = closed(reviewer, (author, tester), revisit_needs_approval=True)
    round.as_convener("revisit", reason="New facts.")
    room.set_policy("open", ping_budget=1)
    assert room.owner.post(f"{round.path}/approve")["revision"] == 2
    assert room.owner.get(room.relay_path)["paused"] is not is_person


@pytest.mark.parametrize("is_person", [True, False], ids=["person", "agent"])
def test_a_persons_unsealed_answer_resets_the_ping_budget_even_after_they_left(
    room, author, reviewer, tester, is_person
):
    if is_person:
        room.mark_person(reviewer)
    round = Round(author, reviewer, tester)
    round.answer(reviewer, "Yes.")
    reviewer.drop()
    for _ in range(3):
        author.publish("A reminder.", thread_id=round.id, ping=[tester])
    round.answer(tester, "No.")
    room.set_policy("open", ping_budget=2)
    author.publish("Thanks.", thread_id=round.id, ping=[tester])
    assert room.owner.get(room.relay_path)["paused"] is not is_person
