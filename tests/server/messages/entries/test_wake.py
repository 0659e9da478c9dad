import pytest

from tests.support.api import refused
from tests.support.builders import ids, new_id


@pytest.mark.parametrize("state", ["idle", "running", "queued"])
def test_a_wake_pings_its_own_session(room, state):
    session = room.session(state=state, wake_allowed=True)
    entry = session.wake("The build has finished.\nAll green.")
    assert (entry["author_session_id"], entry["ping"]) == (session.id, [session.id])
    assert entry["title"] == "The build has finished."
    assert session.inbox()["entries"] == room.entries()["entries"] == [entry]
    assert session.pending() == []


@pytest.mark.parametrize(("state", "wake_allowed"), [("held", True), ("idle", False), ("running", False)])
def test_a_session_that_is_held_or_allows_no_wake_is_not_woken(room, state, wake_allowed):
    with refused(409, "inactive_session"):
        room.session(state=state, wake_allowed=wake_allowed).wake()
    assert ids(room.entries()) == []


def test_a_wake_in_a_thread_drops_its_title_and_answers_nothing(author, reviewer):
    request = author.ask(reviewer)
    entry = reviewer.show(wake_allowed=True).wake(thread_id=request["entry_id"], title="")
    assert entry["thread_id"] == request["entry_id"]
    assert not {"title", "reply_to"} & set(entry)
    assert reviewer.pending() == [request]


def test_a_wake_obeys_the_rules_of_publishing(room):
    session = room.session(state="idle", wake_allowed=True)
    entry = session.wake(idempotency_key="key")
    assert session.wake(idempotency_key="key") == entry
    for fields, status, code in (
        ({"group_id": new_id()}, 403, "forbidden"),
        ({"content": " "}, 400, "invalid_request"),
        ({"ping": "all"}, 400, "invalid_request"),
        ({"content": "Another.", "idempotency_key": "key"}, 409, "conflict"),
        ({"thread_id": 2**53 - 1}, 400, "invalid_thread"),
    ):
        with refused(status, code):
            session.wake(**fields)
    assert room.entries()["entries"] == [entry]


def test_a_publication_is_not_a_retry_of_a_wake(author):
    event = {"content": "Done.", "kind": "informational", "idempotency_key": "key"}
    author.show(wake_allowed=True).wake(**event)
    with refused(409, "conflict"):
        author.publish(**event)


def test_a_session_cannot_answer_its_own_wake(author):
    entry = author.show(wake_allowed=True).wake()
    with refused(400, "invalid_recipient"):
        author.publish(reply_to=entry["entry_id"])
