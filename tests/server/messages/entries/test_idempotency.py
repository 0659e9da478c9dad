import pytest

from tests.support.api import refused
from tests.support.builders import ids, make_room, new_id


def test_the_same_request_returns_the_stored_entry_and_delivers_once(room, author, reviewer):
    request = author.ask(reviewer, idempotency_key="key")
    assert author.ask(reviewer, idempotency_key="key") == request
    assert room.entries()["entries"] == reviewer.pending() == [request]


def test_requests_without_a_key_are_never_merged(author):
    assert author.publish()["entry_id"] < author.publish()["entry_id"]


@pytest.mark.parametrize(
    "field", ["content", "kind", "title", "ping", "reply_required", "thread_id", "reply_to"]
)
def test_another_request_with_the_same_key_is_a_conflict(room, author, reviewer, field):
    earlier = reviewer.publish(ping=[author])["entry_id"]
    request = {"content": "Ready.", "kind": "coordination", "ping": [reviewer], "idempotency_key": "key"}
    other = {
        "content": "Ready. ",
        "kind": "complain",
        "title": "Status",
        "ping": "all",
        "reply_required": True,
        "thread_id": earlier,
        "reply_to": earlier,
    }
    entry = author.publish(**request)
    with refused(409, "conflict"):
        author.publish(**request | {field: other[field]})
    assert ids(room.entries()) == [earlier, entry["entry_id"]]


def test_a_key_is_scoped_to_its_room_and_session(api, room, author):
    elsewhere = make_room(api, owner=room.owner).session(id=author.id)
    entries = [session.publish(idempotency_key="key") for session in (author, room.session(), elsewhere)]
    assert len(set(ids(entries))) == 3


def test_requests_are_compared_after_the_title_is_dropped_and_pings_are_normalised(room, author, reviewer):
    third = room.session()
    request = {"thread_id": author.publish()["entry_id"], "idempotency_key": "key"}
    entry = author.publish(**request, title="One", ping=[reviewer, third])
    assert (
        author.publish(**request, title="Two", ping=[f"vis_session_id#{third.id}", reviewer, third]) == entry
    )


def test_a_retry_succeeds_after_the_room_has_changed(room, author, reviewer):
    named = author.publish(ping=[reviewer], idempotency_key="named")
    everyone = author.publish(ping="all", idempotency_key="all")
    reviewer.drop()
    newcomer = room.session()
    assert author.publish(ping=[reviewer], idempotency_key="named") == named
    assert author.publish(ping="all", idempotency_key="all") == everyone
    assert ids(newcomer.inbox()) == []


def test_a_retried_request_shows_the_current_reply_states(author, reviewer):
    request = author.ask(reviewer, idempotency_key="key")
    reviewer.receipt(request, "delivered")
    again = author.ask(reviewer, idempotency_key="key")
    assert again == request | {"replies": [{"session_id": reviewer.id, "state": "delivered"}]}


@pytest.mark.parametrize("link", ["reply_to", "thread_id"])
def test_a_retried_answer_is_not_a_second_answer(room, author, reviewer, link):
    request = author.ask(reviewer)
    answer = {link: request["entry_id"], "idempotency_key": "key"}
    reply = reviewer.publish(**answer)
    assert reviewer.publish(**answer) == reply
    assert reply["reply_to"] == request["entry_id"]
    assert ids(room.entries()) == ids([request, reply])


def test_a_refused_request_does_not_use_up_its_key(author):
    with refused(400, "invalid_recipient"):
        author.publish(ping=[new_id()], idempotency_key="key")
    assert author.publish(idempotency_key="key")["ping"] == []


def test_a_retry_still_needs_an_active_session(author):
    author.publish(idempotency_key="key")
    with refused(409, "inactive_session"):
        author.show(state="idle").publish(idempotency_key="key")
