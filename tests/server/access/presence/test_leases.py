import pytest

from tests.support.api import refused
from tests.support.builders import Session, ids, make_room


def listed(room):
    return [session["session_id"] for session in room.sessions()]


@pytest.mark.parametrize(
    ("asked", "seconds"), [({}, 60), ({"lease_seconds": 15}, 15), ({"lease_seconds": 90}, 90)]
)
def test_a_lease_lasts_exactly_as_long_as_asked(room, clock, asked, seconds):
    session, now = Session(room, room.owner), clock.freeze()
    assert room.present(room.owner, [session], **asked) == {"expires_at": now + seconds * 1000}
    clock.advance(seconds - 0.001)
    assert listed(room) == [session.id]
    clock.advance(0.001)
    assert listed(room) == []


def test_presence_renews_a_lease_even_after_it_lapsed(room, author, clock):
    for seconds in (40, 40, 600):
        clock.advance(seconds)
        author.show()
    clock.advance(40)
    assert listed(room) == [author.id]


def test_presence_replaces_only_that_machines_sessions_in_that_room(api, room, author, reviewer):
    elsewhere = make_room(api, owner=room.owner).session(id=author.id)
    successor = Session(room, room.owner)
    room.present(room.owner, [successor])
    assert listed(room) == sorted([successor.id, reviewer.id])
    room.present(room.owner, [])
    assert listed(room) == [reviewer.id]
    assert listed(elsewhere.room) == [author.id]


def test_presence_updates_a_sessions_title_and_state(room, author):
    author.show(title="", state="held")
    assert room.sessions() == [{"session_id": author.id, "title": "", "state": "held"}]


def test_sessions_are_listed_by_id_without_the_idle_ones(room):
    active = [room.session(state=state) for state in ("running", "queued", "held") * 2]
    room.session(state="idle")
    room.session(state="idle", wake_allowed=True)
    assert [(session["session_id"], session["state"]) for session in room.sessions()] == sorted(
        (session.id, session.state) for session in active
    )


def test_a_repeated_session_id_is_refused_and_changes_nothing(room, author):
    twice = Session(room, room.owner)
    with refused(400, "invalid_request"):
        room.present(room.owner, [twice, twice])
    assert listed(room) == [author.id]


def test_another_machines_session_id_is_a_conflict_and_changes_nothing(room, author, reviewer):
    with refused(409, "conflict"):
        room.present(room.owner, [Session(room, room.owner), Session(room, room.owner, reviewer.id)])
    assert listed(room) == sorted([author.id, reviewer.id])


@pytest.mark.parametrize("how", ["lapsed", "dropped"])
def test_a_session_id_stays_with_its_machine_while_that_is_a_member(room, reviewer, clock, how):
    if how == "lapsed":
        clock.advance(61)
    else:
        reviewer.drop()
    with refused(409, "conflict"):
        room.session(room.owner, id=reviewer.id)
    reviewer.show()
    assert listed(room) == [reviewer.id]


def test_a_session_id_is_bound_only_within_one_room(api, author):
    other = make_room(api)
    other.session(id=author.id).publish()
    assert listed(other) == listed(author.room) == [author.id]


@pytest.mark.parametrize("how", ["left", "deleted"])
def test_a_gateway_comes_back_as_a_new_machine_with_its_old_session_ids(room, author, reviewer, how):
    entry = reviewer.publish()
    if how == "left":
        room.remove(reviewer.machine, by=reviewer.machine)
    else:
        reviewer.machine.delete(reviewer.machine.path)
    returned = room.session(room.admit(), id=reviewer.id)
    request = author.ask(returned)
    assert returned.pending() == [request]
    assert room.entry(entry["entry_id"]) == entry


def test_control_characters_in_a_title_become_spaces(room):
    controls = "".join(map(chr, [*range(32), 127]))
    room.session(title=f"a{controls}ż")
    assert room.sessions()[0]["title"] == "a" + " " * 33 + "ż"


@pytest.mark.parametrize("how", ["dropped", "removed", "deleted"])
def test_open_deliveries_become_unavailable_when_their_session_goes(room, author, reviewer, how):
    pending, delivered, interrupted, replied = requests = [author.ask(reviewer) for _ in range(4)]
    reviewer.receipt(delivered, "delivered")
    reviewer.receipt(interrupted, "interrupted")
    reviewer.publish(reply_to=replied["entry_id"])
    assert room.states(pending) == {reviewer.id: "pending"}
    match how:
        case "dropped":
            reviewer.drop()
        case "removed":
            room.remove(reviewer.machine)
        case "deleted":
            reviewer.machine.delete(reviewer.machine.path)
    states = [room.states(request)[reviewer.id] for request in requests]
    assert states == ["unavailable", "unavailable", "interrupted", "replied"]


def test_a_dropped_session_comes_back_to_an_empty_inbox_and_its_siblings_lose_nothing(room, author, reviewer):
    sibling = room.session(reviewer.machine)
    request = author.ask(reviewer, sibling)
    reviewer.drop()
    reviewer.show()
    assert ids(reviewer.inbox()) == reviewer.pending() == []
    assert ids(sibling.pending()) == [request["entry_id"]]


def test_deliveries_wait_through_a_lapse(room, author, reviewer, clock):
    request = author.ask(reviewer)
    clock.advance(61)
    author.show()
    assert room.states(request) == {reviewer.id: "pending"}
    assert reviewer.show().pending() == [request]


def test_membership_and_entries_outlive_presence(room, reviewer, clock):
    entry = reviewer.publish()
    reviewer.drop()
    clock.advance(3600)
    assert reviewer.machine.id in room.member_ids()
    assert reviewer.machine.get(f"{room.path}/entries")["entries"] == [entry]
