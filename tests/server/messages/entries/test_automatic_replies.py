"""A continuation that names nobody answers the latest ping in its thread."""

import pytest

from tests.support.builders import ids


@pytest.mark.parametrize("extra", [{}, {"ping": []}, {"reply_required": False}], ids=str)
def test_a_plain_continuation_answers_the_request(room, author, reviewer, extra):
    request = author.ask(reviewer)
    reply = reviewer.publish(thread_id=request["entry_id"], **extra)
    assert (reply["reply_to"], reply["ping"]) == (request["entry_id"], [author.id])
    assert room.entry(request["entry_id"])["replies"] == [
        {"session_id": reviewer.id, "state": "replied", "reply_entry_id": reply["entry_id"]}
    ]
    assert author.inbox()["entries"] == [reply]


def test_a_continuation_that_pings_or_asks_answers_nothing(author, reviewer):
    request = author.ask(reviewer)
    for extra in ({"ping": [author]}, {"ping": "all"}, {"ping": [author], "reply_required": True}):
        assert "reply_to" not in reviewer.publish(thread_id=request["entry_id"], **extra)
    assert reviewer.pending() == [request]


def test_an_entry_outside_the_thread_answers_nothing(author, reviewer):
    other = author.publish()
    request = author.ask(reviewer)
    assert "reply_to" not in reviewer.publish()
    assert "reply_to" not in reviewer.publish(thread_id=other["entry_id"])
    assert reviewer.pending() == [request]


def test_only_the_latest_request_is_answered_and_never_an_older_one(room, author, reviewer):
    older, second_requester = author.ask(reviewer), room.session()
    latest = second_requester.ask(reviewer, thread_id=older["entry_id"])
    reply = reviewer.publish(thread_id=older["entry_id"])
    assert (reply["reply_to"], reply["ping"]) == (latest["entry_id"], [second_requester.id])

    following = reviewer.publish(thread_id=older["entry_id"])
    assert (following.get("reply_to"), following["ping"]) == (None, [])
    assert reviewer.pending() == [older]


def test_a_later_ping_that_requires_no_reply_hides_the_request(author, reviewer):
    request = author.ask(reviewer)
    note = author.publish(thread_id=request["entry_id"], ping=[reviewer])
    assert "reply_to" not in reviewer.publish(thread_id=request["entry_id"])
    assert ids(reviewer.inbox()) == ids([request, note])


def test_later_entries_that_ping_others_or_other_threads_do_not_hide_the_request(room, author, reviewer):
    request = author.ask(reviewer)
    author.ask(room.session(), thread_id=request["entry_id"])
    author.publish(thread_id=request["entry_id"])
    author.ask(reviewer)
    assert reviewer.publish(thread_id=request["entry_id"])["reply_to"] == request["entry_id"]


@pytest.mark.parametrize("state", ["delivered", "unavailable", "interrupted"])
def test_a_request_is_unanswered_until_it_has_a_reply(author, reviewer, state):
    request = author.ask(reviewer)
    reviewer.receipt(request, state)
    assert reviewer.publish(thread_id=request["entry_id"])["reply_to"] == request["entry_id"]
