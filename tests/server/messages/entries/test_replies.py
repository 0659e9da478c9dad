"""Answers that name their request with `reply_to`."""

import pytest

from tests.support.api import refused
from tests.support.builders import ids, make_room, new_id


def test_a_reply_joins_the_thread_pings_the_requester_and_settles_only_its_own_delivery(
    room, author, reviewer
):
    silent = room.session()
    thread_id = author.publish()["entry_id"]
    request = author.ask(reviewer, silent, thread_id=thread_id)

    reply = reviewer.publish("Yes.", reply_to=request["entry_id"])

    assert (reply["thread_id"], reply["reply_to"], reply["ping"]) == (
        thread_id,
        request["entry_id"],
        [author.id],
    )
    assert {state["session_id"]: state for state in room.entry(request["entry_id"])["replies"]} == {
        reviewer.id: {"session_id": reviewer.id, "state": "replied", "reply_entry_id": reply["entry_id"]},
        silent.id: {"session_id": silent.id, "state": "pending"},
    }
    assert author.inbox()["entries"] == [reply]
    assert author.pending() == reviewer.pending() == ids(reviewer.inbox()) == []


def test_a_ping_that_requires_no_reply_can_be_answered_too(author, reviewer):
    entry = author.publish(ping=[reviewer])
    assert reviewer.publish(reply_to=entry["entry_id"])["reply_to"] == entry["entry_id"]
    assert ids(reviewer.inbox()) == []


@pytest.mark.parametrize("state", ["delivered", "unavailable", "interrupted"])
def test_a_request_can_be_answered_whatever_became_of_its_delivery(room, author, reviewer, state):
    request = author.ask(reviewer)
    reviewer.receipt(request, state)
    assert reviewer.publish(reply_to=request["entry_id"])["reply_to"] == request["entry_id"]
    assert room.states(request) == {reviewer.id: "replied"}


def test_a_reply_to_an_entry_that_is_not_in_this_room_is_not_found(api, room, reviewer):
    other = make_room(api)
    request = other.session().ask(other.session(other.admit(reviewer.machine), id=reviewer.id))
    for entry_id in (request["entry_id"], 2**53 - 1):
        with refused(404, "not_found"):
            reviewer.publish(reply_to=entry_id)


def test_only_a_pinged_session_may_reply(room, author, reviewer):
    request = author.ask(reviewer)
    for session in (author, room.session(reviewer.machine)):
        with refused(400, "invalid_reply"):
            session.publish(reply_to=request["entry_id"])


def test_a_reply_cannot_be_replied_to(author, reviewer):
    reply = reviewer.publish(reply_to=author.ask(reviewer)["entry_id"])
    with refused(400, "invalid_reply"):
        author.publish(reply_to=reply["entry_id"])


def test_a_reply_cannot_require_a_reply_change_thread_or_ping_anyone_else(room, author, reviewer):
    third, request = room.session(), author.ask(reviewer)
    for extra in (
        {"reply_required": True},
        {"thread_id": author.publish()["entry_id"]},
        {"ping": [third]},
        {"ping": [author, third]},
        {"ping": [new_id()]},
        {"ping": "all"},
    ):
        with refused(400, "invalid_reply"):
            reviewer.publish(reply_to=request["entry_id"], **extra)
    assert reviewer.pending() == [request]


def test_a_reply_may_spell_out_what_it_implies(author, reviewer):
    thread_id = author.publish()["entry_id"]
    for extra in (
        {"thread_id": thread_id},
        {"reply_required": False},
        {"ping": []},
        {"ping": [author]},
        {"ping": [f"vis_session_id#{author.id}", author]},
    ):
        request = author.ask(reviewer, thread_id=thread_id)
        reply = reviewer.publish(reply_to=request["entry_id"], **extra)
        assert (reply["reply_to"], reply["ping"]) == (request["entry_id"], [author.id])


def test_a_second_answer_is_a_plain_continuation_and_the_first_stays_the_answer(room, author, reviewer):
    request = author.ask(reviewer)
    first = reviewer.publish("Yes.", reply_to=request["entry_id"])
    second = reviewer.publish("One more thing.", reply_to=request["entry_id"])
    assert "reply_to" not in second
    assert (second["thread_id"], second["ping"]) == (request["entry_id"], [])
    assert room.entry(request["entry_id"])["replies"][0]["reply_entry_id"] == first["entry_id"]
    assert author.inbox()["entries"] == [first]


def test_a_second_answer_pings_whom_it_names(author, reviewer):
    request = author.ask(reviewer)
    first = reviewer.publish(reply_to=request["entry_id"])
    second = reviewer.publish(reply_to=request["entry_id"], ping=[author])
    assert "reply_to" not in second
    assert author.inbox()["entries"] == [first, second]


def test_a_second_answer_does_not_answer_a_newer_request(author, reviewer):
    request = author.ask(reviewer)
    reviewer.publish(reply_to=request["entry_id"])
    newer = author.ask(reviewer, thread_id=request["entry_id"])
    assert "reply_to" not in reviewer.publish(reply_to=request["entry_id"])
    assert reviewer.pending() == [newer]


@pytest.mark.parametrize("link", ["reply_to", "thread_id"])
@pytest.mark.parametrize("state", ["idle", "lapsed"])
def test_a_reply_waits_for_a_requester_that_is_idle_or_lapsed(author, reviewer, clock, state, link):
    request = author.ask(reviewer)
    if state == "idle":
        author.show(state="idle")
    else:
        clock.advance(61)
    reply = reviewer.show().publish(**{link: request["entry_id"]})
    assert author.show().inbox()["entries"] == [reply]


@pytest.mark.parametrize("link", ["reply_to", "thread_id"])
@pytest.mark.parametrize("how", ["dropped", "removed", "deleted"])
def test_a_reply_to_a_requester_that_is_gone_is_stored_but_not_delivered(room, author, how, link):
    requester = room.session(room.admit())
    request = requester.ask(author)
    match how:
        case "dropped":
            requester.drop()
        case "removed":
            room.remove(requester.machine)
        case "deleted":
            requester.machine.delete(requester.machine.path)

    reply = author.publish(**{link: request["entry_id"]})

    assert (reply["reply_to"], reply["ping"]) == (request["entry_id"], [requester.id])
    assert room.states(request) == {author.id: "replied"}
    returned = requester.show() if how == "dropped" else room.session(room.admit(), id=requester.id)
    assert ids(returned.inbox()) == []
