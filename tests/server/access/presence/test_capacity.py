import pytest

from tests.support.api import refused
from tests.support.builders import Session


def show_many(room, count, lease_seconds=90, **fields):
    """A new machine with `count` sessions."""
    machine = room.admit()
    sessions = [Session(room, machine, **fields) for _ in range(count)]
    room.present(machine, sessions, lease_seconds=lease_seconds)
    return sessions


def test_a_room_holds_256_live_sessions_idle_ones_included(room):
    first = show_many(room, 128)
    show_many(room, 127, state="idle")
    with refused(409, "capacity"):
        room.present(room.owner, [Session(room, room.owner), Session(room, room.owner)])
    assert len(room.sessions()) == 128
    room.session()
    with refused(409, "capacity"):
        room.session()
    room.present(first[0].machine, first)
    assert len(room.sessions()) == 129


def test_dropped_sessions_never_fill_a_room(room):
    show_many(room, 128)
    for _ in range(3):
        latest = [Session(room, room.owner) for _ in range(128)]
        room.present(room.owner, latest)
    assert {session.id for session in latest} < {session["session_id"] for session in room.sessions()}


def test_the_longest_lapsed_sessions_give_way_and_only_as_many_as_are_needed(room, clock):
    clock.freeze()
    [recent] = show_many(room, 1, lease_seconds=30)
    [oldest] = show_many(room, 1, lease_seconds=15)
    author, *_ = show_many(room, 128)
    show_many(room, 126)
    request = author.ask(oldest, recent)
    clock.advance(31)

    room.session()
    with refused(400, "invalid_recipient"):
        author.publish(ping=[oldest])
    assert author.publish(ping=[recent])["ping"] == [recent.id]
    assert room.states(request) == {oldest.id: "unavailable", recent.id: "pending"}

    room.session()
    with refused(400, "invalid_recipient"):
        author.publish(ping=[recent])
    with refused(409, "capacity"):
        oldest.show()


def test_a_refused_request_makes_no_lapsed_session_give_way(room, clock):
    [lapsed] = show_many(room, 1, lease_seconds=15)
    author, *_ = show_many(room, 128)
    show_many(room, 127)
    clock.advance(16)
    with refused(409, "capacity"):
        room.present(room.owner, [Session(room, room.owner), Session(room, room.owner)])
    assert author.publish(ping=[lapsed])["ping"] == [lapsed.id]


@pytest.mark.parametrize("character", ["\x01", "🐢", '"'], ids=["control", "four bytes", "escaped"])
def test_a_full_list_with_the_longest_titles_fits_in_an_answer(room, character):
    for _ in range(2):
        show_many(room, 128, title=character * 200)
    assert [len(session["title"]) for session in room.sessions()] == [200] * 256


def test_one_entry_can_ask_everyone_else_in_a_full_room(room):
    author, *others = show_many(room, 128) + show_many(room, 128)
    request = author.publish(ping="all", reply_required=True)
    assert request["ping"] == sorted(session.id for session in others)
    assert room.states(request) == dict.fromkeys(request["ping"], "pending")
