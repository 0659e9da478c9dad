"""Requests that arrive together, on the shared relay's two workers. Any 5xx fails the test."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest

from tests.support.api import Refusal, refused
from tests.support.builders import (
    DAY_MS,
    Machine,
    Room,
    Session,
    ids,
    make_machine,
    make_room,
    new_id,
    new_secret,
    now_ms,
)
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def race(calls):
    """Release the calls together, each on its own connection. Return each one's answer or error code."""
    calls = list(calls)
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call()
        except Refusal as refusal:
            assert refusal.status < 500, refusal
            return refusal.code

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def succeeded(outcome):
    return not isinstance(outcome, str)


def tally(outcomes):
    return Counter("ok" if succeeded(outcome) else outcome for outcome in outcomes)


@pytest.fixture
def stall(relay):
    """Makes Postgres pause on each new row of a table, so that a missing lock loses the race every time."""

    def stall(table, seconds, *, at_commit=False, when="true"):
        trigger = (
            f"CONSTRAINT TRIGGER stall AFTER INSERT ON {table} INITIALLY DEFERRED"
            if at_commit
            else f"TRIGGER stall BEFORE INSERT ON {table}"
        )
        relay.database.execute(
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$ BEGIN PERFORM pg_sleep({seconds}); RETURN NEW; END $$;"
            f" CREATE {trigger} FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION stall()"
        )

    yield stall
    relay.database.execute("DROP FUNCTION IF EXISTS stall CASCADE")


def test_three_uses_admit_exactly_three_of_twenty_machines(api, room):
    invitation, machines = room.invite(max_uses=3), [Machine(api) for _ in range(20)]
    outcomes = race(partial(machine.join, invitation) for machine in machines)
    assert tally(outcomes) == {"ok": 3, "invite_unavailable": 17}
    admitted = {outcome["machine"]["machine_id"] for outcome in outcomes if succeeded(outcome)}
    assert set(room.member_ids()) == admitted | {room.owner.id}
    assert invitation.uses() == 3
    assert tally(race(machine.describe for machine in machines)) == {"ok": 3, "unauthorized": 17}


def test_racing_retries_of_one_join_take_one_use(api, room):
    invitation = room.invite(max_uses=5)
    outcomes = race([partial(Machine(api).join, invitation, request_id=new_id())] * 10)
    assert tally(outcomes) == {"ok": 10}
    assert outcomes == outcomes[:1] * 10
    assert invitation.uses() == 1


def test_a_new_machine_joins_several_rooms_at_once(api, room):
    rooms, machine = [make_room(api, owner=room.owner) for _ in range(6)], Machine(api)
    assert tally(race(partial(machine.join, other.invite()) for other in rooms)) == {"ok": 6}
    assert set(machine.room_ids()) == {other.id for other in rooms}


@pytest.mark.parametrize("shared", ["id", "token"])
def test_one_of_many_machines_gets_a_contested_id_or_credential(api, shared):
    contested = {shared: getattr(Machine(api), shared)}
    assert tally(race(Machine(api, **contested).register for _ in range(10))) == {"ok": 1, "conflict": 9}


def test_racing_retries_make_one_machine_one_room_and_one_invitation(api):
    room = Room(Machine(api))
    body = {"invite_id": new_id(), "token": new_secret(), "expires_at": now_ms() + DAY_MS}
    for create in (
        room.owner.register,
        partial(api.admin.post, "/v1/rooms", room.creation()),
        partial(room.owner.post, f"{room.path}/invites", body),
    ):
        outcomes = race([create] * 8)
        assert tally(outcomes) == {"ok": 8}
        assert outcomes == outcomes[:1] * 8


def test_one_of_many_owners_gets_a_contested_room_id(api):
    room_id = new_id()
    rooms = [Room(make_machine(api), id=room_id) for _ in range(8)]
    outcomes = race(partial(api.admin.post, "/v1/rooms", room.creation()) for room in rooms)
    assert tally(outcomes) == {"ok": 1, "conflict": 7}


def test_creating_and_joining_never_give_a_machine_a_33rd_room(api, room):
    machine = make_machine(api, can_create_rooms=True)
    for _ in range(30):
        make_room(api, owner=machine)
    invitations = [make_room(api, owner=room.owner).invite() for _ in range(6)]
    joins = [partial(machine.join, invitation) for invitation in invitations]
    outcomes = race(joins + [partial(make_room, api, owner=machine)] * 6)
    assert tally(outcomes) == {"ok": 2, "capacity": 10}
    assert len(machine.room_ids()) == 32
    assert [invitation.uses() for invitation in invitations] == [int(succeeded(o)) for o in outcomes[:6]]


def test_a_room_never_gets_a_257th_member(api, room):
    used_up = [room.invite(max_uses=84) for _ in range(3)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda invitation: Machine(api).join(invitation), used_up * 84))
    invitations = [room.invite(max_uses=100) for _ in range(4)]
    machines = [Machine(api) for _ in range(16)]

    outcomes = race(partial(Machine.join, *pair) for pair in zip(machines, invitations * 4, strict=True))

    assert tally(outcomes) == {"ok": 3, "capacity": 13}
    assert len(room.member_ids()) == 256
    assert sum(invitation.uses() for invitation in invitations) == 3
    assert tally(race(machine.describe for machine in machines)) == {"ok": 3, "unauthorized": 13}

    # A full room reports a used-up invitation first, takes a member's request, and frees a leaver's place.
    with refused(410, "invite_unavailable"):
        Machine(api).join(used_up[0])
    member = next(machine for machine, outcome in zip(machines, outcomes, strict=True) if succeeded(outcome))
    member.join(invitations[0])
    room.remove(member)
    assert room.admit().room_ids() == [room.id]


def test_a_room_never_gets_a_257th_session(api, stall):
    room = make_room(api, members=12)
    for machine, count in ((room.owner, 128), (room.members.pop(), 125)):
        room.present(machine, [Session(room, machine) for _ in range(count)])
    stall("sessions", 0.1, at_commit=True)
    assert tally(race(partial(room.session, machine) for machine in room.members)) == {"ok": 3, "capacity": 8}
    assert len(room.sessions()) == 256


def test_one_of_many_machines_gets_a_contested_session_id(api, stall):
    room, session_id = make_room(api, members=8), new_id()
    stall("sessions", 0.1, at_commit=True)
    outcomes = race(partial(room.session, machine, id=session_id) for machine in room.members)
    assert tally(outcomes) == {"ok": 1, "conflict": 7}


def test_racing_duplicates_of_one_idempotency_key_make_one_entry(room, author, reviewer, stall):
    stall("entries", 0.1)
    outcomes = race([partial(author.ask, reviewer, idempotency_key="key")] * 20)
    [entry] = room.entries()["entries"]
    assert outcomes == [entry] * 20
    assert reviewer.pending() == [entry]


def test_one_of_many_requests_gets_a_contested_idempotency_key(room, author, stall):
    stall("entries", 0.1)
    outcomes = race(partial(author.publish, f"Draft {n}", idempotency_key="key") for n in range(12))
    assert tally(outcomes) == {"ok": 1, "conflict": 11}
    assert room.entries()["entries"] == list(filter(succeeded, outcomes))


def test_exactly_one_of_many_racing_answers_is_the_answer(room, author, reviewer):
    request = author.ask(reviewer)
    answers = [partial(reviewer.publish, **{link: request["entry_id"]}) for link in ("reply_to", "thread_id")]
    outcomes = race([*answers, partial(reviewer.receipt, request, "delivered")] * 5)
    assert tally(outcomes) == {"ok": 15}
    [answer] = [outcome for outcome in outcomes if "reply_to" in outcome]
    assert room.entry(request["entry_id"])["replies"] == [
        {"session_id": reviewer.id, "state": "replied", "reply_entry_id": answer["entry_id"]}
    ]
    assert author.inbox()["entries"] == [answer]


def test_readers_that_follow_their_cursors_see_every_entry_once_under_many_writers(room, reviewer):
    writers = [room.session(room.admit()) for _ in range(10)]
    finished = []

    def write(session):
        # Large entries commit more slowly than small ones, which invites commits out of id order.
        try:
            return ids([session.publish("x" * (1 if n % 4 else 20_000), ping=[reviewer]) for n in range(16)])
        finally:
            finished.append(session)

    def follow(listing):
        seen, after = [], 0
        while True:
            last_round = len(finished) == len(writers)
            page = listing(after=after, limit=50)
            seen, after = seen + ids(page), page["after"]
            if last_round and not page["has_more"]:
                return seen

    readers = [partial(follow, room.entries), partial(follow, reviewer.inbox)]
    log, inbox, *written = race(readers + [partial(write, session) for session in writers])
    assert len(log) == 160
    assert log == inbox == sorted(entry_id for own in written for entry_id in own)


def test_a_writer_that_has_drawn_its_id_is_not_overtaken(relay, room, author, reviewer, stall):
    stall("entries", 0.5, when="NEW.content = 'Slow to store.'")
    stalled = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    with ThreadPoolExecutor(1) as thread:
        slow = thread.submit(author.publish, "Slow to store.")
        wait_until(lambda: slow.done() or relay.database.value(stalled))
        quick = reviewer.publish()
        visible = room.entries()["entries"]
    assert visible == [slow.result(), quick]


@pytest.mark.parametrize("how", ["dropped", "removed", "deleted"])
def test_a_session_that_goes_while_it_is_pinged_and_publishes_leaves_nothing_pending(room, author, how):
    for _ in range(3):
        session = room.session(room.admit())
        go = {
            "dropped": session.drop,
            "removed": partial(room.remove, session.machine),
            "deleted": partial(session.machine.delete, session.machine.path),
        }[how]
        after = room.entries()["after"]

        gone, *outcomes = race([go, *[partial(author.ask, session), session.publish] * 4])

        assert succeeded(gone)
        assert set(tally(outcomes[0::2])) <= {"ok", "invalid_recipient"}
        assert set(tally(outcomes[1::2])) <= {"ok", "forbidden", "unauthorized"}
        stored = room.entries(after=after)["entries"]
        assert ids(stored) == sorted(ids(list(filter(succeeded, outcomes))))
        assert {reply["state"] for entry in stored for reply in entry.get("replies", [])} <= {"unavailable"}
        if how == "deleted":
            assert gone["retained_history"] == bool(stored)


@pytest.mark.parametrize("how", ["removed", "deleted"])
def test_presence_that_races_its_machines_departure_leaves_no_session(room, how, stall):
    stall("sessions", 0.05, at_commit=True)
    for _ in range(3):
        machine = room.admit()
        go = partial(room.remove, machine) if how == "removed" else partial(machine.delete, machine.path)
        gone, *outcomes = race([go, *[Session(room, machine).show] * 5])
        assert succeeded(gone)
        assert set(tally(outcomes)) <= {"ok", "forbidden", "unauthorized"}
        assert room.sessions() == []


@pytest.mark.parametrize("deleted", ["the room", "its owner"])
def test_a_room_that_is_deleted_amid_publishing_and_joining_is_gone_for_everyone(api, deleted):
    for _ in range(3):
        room = make_room(api)
        session, invitation = room.session(room.admit()), room.invite(max_uses=10)
        newcomers = [make_machine(api) for _ in range(2)]
        delete = partial(room.owner.delete, room.path if deleted == "the room" else room.owner.path)
        joins = [partial(machine.join, invitation) for machine in newcomers]

        gone, *outcomes = race([delete, *joins, *[session.publish] * 4, session.show, session.inbox])

        assert succeeded(gone)
        assert set(tally(outcomes[:2])) <= {"ok", "invite_unavailable"}
        assert set(tally(outcomes[2:])) <= {"ok", "forbidden"}
        assert [machine.room_ids() for machine in (session.machine, *newcomers)] == [[], [], []]


def test_a_machine_deleted_while_it_creates_rooms_leaves_none_behind(api):
    for _ in range(3):
        machine = make_machine(api, can_create_rooms=True)
        rooms = [Room(machine) for _ in range(4)]
        creations = [partial(machine.post, "/v1/rooms", own.creation()) for own in rooms]
        gone, *outcomes = race([partial(api.admin.delete, machine.path), *creations])
        assert gone["deleted_rooms"] == tally(outcomes)["ok"]
        assert tally(race(partial(api.admin.delete, own.path) for own in rooms)) == {"not_found": 4}


def test_machines_in_each_others_rooms_can_be_deleted_at_once(api):
    rooms = [make_room(api) for _ in range(4)]
    for room in rooms:
        for other in rooms:
            if other is not room:
                room.admit(other.owner)
    outcomes = race(partial(room.owner.delete, room.owner.path) for room in rooms)
    assert [outcome["deleted_rooms"] for outcome in outcomes] == [1] * 4
