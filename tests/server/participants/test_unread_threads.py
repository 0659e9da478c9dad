import pytest


def by_thread(session):
    return session.machine.get(f"{session.room.relay_path}/participants/{session.id}/unread-threads")


def test_unread_entries_are_grouped_by_thread_without_ones_own_or_what_was_read(room, author):
    me = room.standing("ops")
    assert by_thread(me) == {"threads": [], "has_more": False}
    first, second = (author.publish()["entry_id"] for _ in range(2))
    me.publish(thread_id=first)
    read, late = (author.publish(thread_id=first)["entry_id"] for _ in range(2))
    me.machine.post(f"{room.relay_path}/participants/{me.id}/read", {"entry_ids": [read]})
    assert by_thread(me)["threads"] == [
        {"thread_id": first, "entry_ids": [first, late]},
        {"thread_id": second, "entry_ids": [second]},
    ]


@pytest.mark.slow
def test_a_backlog_does_not_hide_the_newest(room, author):
    me = room.standing("ops")
    written = [author.publish()["entry_id"] for _ in range(202)]
    found = by_thread(me)
    assert found["has_more"] and [each["thread_id"] for each in found["threads"]] == written[2:]
