"""Each test looks for the text in the whole database, so a copy that nobody thought of fails it too."""

import json

import pytest

from tests.support.builders import make_room, new_id
from tests.support.jobs import after_jobs
from tests.support.rounds import Round
from tests.support.tenants import Tenant


@pytest.fixture
def secret():
    return f"key{new_id()[:8]}"


def redact(room, entry_id):
    return room.owner.post(f"{room.relay_path}/entries/{entry_id}/redact")


def named(room, entry_id):
    return room.owner.get(f"{room.relay_path}/entries/{entry_id}")


@pytest.mark.parametrize("when", ["while sealed", "after the close"])
def test_redacting_a_placeholder_redacts_its_answer(relay, room, author, reviewer, tester, secret, when):
    round = Round(author, reviewer, tester)
    placeholder = round.answer(reviewer, secret)["entry_id"]
    if when == "while sealed":
        redact(room, placeholder)
    round.answer(tester, "Redis.")
    if when == "after the close":
        redact(room, placeholder)
    assert named(room, round.seat(reviewer)["reply_entry_id"])["redacted"]
    assert named(room, round.seat(tester)["reply_entry_id"])["content"] == "Redis."
    assert secret not in relay.database.dump()


@pytest.mark.parametrize("which", ["request", "question"])
def test_redacting_either_copy_of_a_revisits_reason_takes_both(
    relay, room, author, reviewer, tester, secret, which
):
    round = Round(author, reviewer, tester, revisit_needs_approval=True, max_revisits=2)
    asked = []
    for reason in ("The load doubled.", f"Żółw 🐢\n\n---\nThe key is {secret}, once [redacted]"):
        round.answer(reviewer), round.answer(tester)
        request = round.as_convener("revisit", reason=reason)["request_entry_id"]
        asked.append({"request": request, "question": room.owner.post(f"{round.path}/approve")["entry_id"]})
    for _ in range(2):
        redact(room, asked[1][which])
    assert secret not in relay.database.dump()
    assert all("The load doubled." in named(room, each)["content"] for each in asked[0].values())
    if which == "request":
        question = named(room, asked[1]["question"])["content"]
        assert "Reason: [redacted]\n\n---\nThis is a round." in question


@pytest.fixture
def quoted_revisit(room, author, reviewer, tester):
    """A request to revisit, a member's word-for-word quotation of it, and the question that followed."""
    round = Round(author, reviewer, tester, revisit_needs_approval=True)
    round.answer(reviewer), round.answer(tester)
    request = round.as_convener("revisit", reason="The load doubled.")["request_entry_id"]
    quotation = reviewer.publish(named(room, request)["content"], thread_id=round.id)["entry_id"]
    return request, quotation, room.owner.post(f"{round.path}/approve")["entry_id"]


def test_a_member_who_redacts_its_quotation_of_a_request_leaves_the_question(room, reviewer, quoted_revisit):
    _, quotation, question = quoted_revisit
    reviewer.machine.post(f"{room.relay_path}/entries/{quotation}/redact")
    assert "The load doubled." in named(room, question)["content"]


def test_redacting_a_revisits_question_takes_the_request_and_no_quotation_of_it(room, quoted_revisit):
    request, quotation, question = quoted_revisit
    redact(room, question)
    assert "redacted" in named(room, request) and "redacted" not in named(room, quotation)


@pytest.mark.slow
def test_a_farewells_reason_goes_from_all_its_declines_after_retention_took_some(relay, api, clock, secret):
    room = (tenant := Tenant(api)).room()
    author, leaver = room.standing("author"), room.standing("leaver", room.admit())
    asked = [author.ask(leaver)["entry_id"] for _ in range(4)]
    leaver.machine.post(f"{room.relay_path}/participants/{leaver.id}/leave", {"reason": secret})
    clock.advance(80_000)
    for thread_id in asked[1::2]:
        author.publish(thread_id=thread_id)
    clock.advance(10_000)
    tenant.change(retention_days=1)
    after_jobs(relay, lambda: len(room.threads()["entries"]) == 2)
    first, _ = (each for each in room.entries()["entries"] if secret in each["content"])
    redact(room, first["entry_id"])
    assert secret not in relay.database.dump()


def test_redacting_one_decline_of_a_farewell_takes_its_reason_from_all(relay, room, author, secret):
    leaver = room.standing("leaver", room.admit())
    for _ in range(3):
        author.ask(leaver)
    leaver.machine.post(f"{room.relay_path}/participants/{leaver.id}/leave", {"reason": f"Use: {secret}"})
    declines = [each for each in room.entries()["entries"] if secret in each["content"]]
    assert len(declines) == 3
    redact(room, declines[1]["entry_id"])
    assert secret not in relay.database.dump()


def test_an_export_says_how_many_sealed_answers_it_lacks(api):
    name = new_id()
    room = make_room(api, name)
    author, reviewer, tester = (room.session() for _ in range(3))

    def listed():
        return api.admin.get("/relay/v1/admin/rooms", name=name)["items"][0]

    def omitted():
        export = api.admin.request("GET", f"/relay/v1/admin/tenants/{listed()['tenant_id']}/export")
        lines = map(json.loads, export.content.splitlines())
        rooms = [each for each in lines if each["type"] == "room" and each["room_id"] == room.id]
        return [each["sealed_answers"] for each in rooms if "left out" in each.get("omitted", "")]

    rounds = [Round(author, reviewer, tester) for _ in range(2)]
    for round in rounds:
        round.answer(reviewer)
    assert omitted() == [2] == [listed()["sealed_answers"]]
    for round in rounds:
        round.answer(tester)
    assert omitted() == [] and "sealed_answers" not in listed()
