"""`Relay-After`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import Refusal, refused


def after(entry):
    return {"Relay-After": str(entry["entry_id"])}


def test_a_new_thread_is_guarded_by_the_room_and_a_continuation_by_its_thread(author, reviewer):
    request = author.ask(reviewer)
    author.publish("Elsewhere.")
    with refused(409, "conflict"):
        reviewer.publish(headers=after(request))
    reviewer.publish(reply_to=request["entry_id"], headers=after(request))
    reviewer.publish("My own entries do not count.", thread_id=request["entry_id"], headers=after(request))
    with refused(409, "conflict"):
        author.publish(thread_id=request["entry_id"], headers=after(request))


def test_of_racing_posts_one_wins_and_its_retry_gets_the_stored_entry(room, author):
    seen, writers = after(author.publish()), [room.session() for _ in range(8)]

    def post(writer):
        try:
            return writer.publish(headers=seen, idempotency_key="claim")
        except Refusal as refusal:
            return refusal.code

    with ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(post, writers))
    assert outcomes.count("conflict") == 7
    author.publish()
    assert list(map(post, writers)) == outcomes


@pytest.mark.parametrize("value", ["", "-1", "1.0", "latest", str(2**53)])
def test_a_malformed_guard_is_refused_and_not_ignored(room, author, value):
    with refused(400, "invalid_request") as caught:
        author.publish(headers={"Relay-After": value})
    assert "Relay-After" in caught.value.message
