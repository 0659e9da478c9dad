from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import Refusal, refused
from tests.support.builders import Session, ids

DAY = 86_400


def keep(session, name=None, **fields):
    return session.machine.put(
        f"{session.room.relay_path}/standing/{session.id}", {"name": name or session.title} | fields
    )


def test_gateways_see_a_running_session_whose_pings_wait_for_days(room, author, clock):
    colleague = room.standing("  night  shift ", room.admit())
    assert {"session_id": colleague.id, "title": "night shift", "state": "running"} in room.sessions()
    clock.advance(6 * DAY)
    request = author.show().ask(colleague)
    assert ids(colleague.pending()) == [request["entry_id"]]


@pytest.mark.parametrize("renew", [keep, Session.publish])
def test_writing_or_asking_renews_it_and_reading_does_not(room, clock, renew):
    participant = room.standing("ops")
    clock.advance(6 * DAY)
    renew(participant)
    clock.advance(6 * DAY)
    participant.inbox()
    clock.advance(DAY + 1)
    assert room.sessions() == []
    with refused(403, "forbidden"):
        participant.publish()


def test_presence_neither_drops_nor_shortens_nor_takes_it(room, author, clock):
    participant = room.standing("ops")
    author.show()
    room.present(room.owner, [])
    with refused(409, "conflict"):
        participant.show()
    with refused(409, "conflict"):
        keep(room.session())
    clock.advance(DAY)
    assert [each["title"] for each in room.sessions()] == ["ops"]


@pytest.mark.parametrize(
    "name", ["ÉQUIPE", " e\u0301quipe", "équi\u200bpe", "moderator", "All", "Moder\uff41tor"]
)
def test_a_name_is_unique_whatever_its_case_and_one_is_reserved(room, name):
    room.standing("équipe")
    with refused(409, "conflict"):
        room.standing(name, room.admit())


def test_a_lapsed_one_gives_up_its_name_and_what_it_owed(room, author, clock):
    old = room.standing("ops", lease_seconds=15)
    request = author.ask(old)
    clock.advance(16)
    room.standing("OPS", room.admit())
    assert room.states(request) == {old.id: "unavailable"}


def test_racing_participants_fill_exactly_64_places_which_count_toward_the_256(room):
    def enter(index):
        try:
            return bool(room.standing(f"name {index}"))
        except Refusal as refusal:
            return refusal.code

    with ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(enter, range(70)))
    assert (outcomes.count(True), outcomes.count("capacity")) == (64, 6)
    other = room.admit()
    room.present(room.owner, [Session(room, room.owner) for _ in range(128)])
    room.present(other, [Session(room, other) for _ in range(64)])
    with refused(409, "capacity"):
        room.session(other)


def test_only_its_own_machine_changes_or_ends_it(room, author):
    participant = room.standing("ops", room.admit())
    request, path = author.ask(participant), f"{room.relay_path}/standing/{participant.id}"
    with refused(409, "conflict"):
        room.owner.put(path, {"name": "mine"})
    with refused(403, "forbidden"):
        room.owner.delete(path)
    assert participant.machine.delete(path) == participant.machine.delete(path)
    assert room.states(request) == {participant.id: "unavailable"}
