import pytest

from tests.support.api import refused
from tests.support.builders import Machine, Room, make_machine, make_room, new_id, now_ms
from tests.support.waiting import wait_until


def test_a_new_room_has_its_owner_as_a_member(api):
    room = Room(make_machine(api, "laptop", can_create_rooms=True))
    created = room.owner.post("/v1/rooms", room.creation())
    about_now = pytest.approx(now_ms(), abs=30_000)
    assert created == room.creation() | {"created_at": about_now}
    assert room.owner.get("/v1/rooms") == [created]
    assert room.owner.get(f"{room.path}/members") == [
        {"machine_id": room.owner.id, "name": "laptop", "role": "owner", "joined_at": about_now}
    ]


def test_an_admin_creates_a_room_for_a_machine_that_may_not_create_its_own(api):
    room = Room(make_machine(api))
    api.admin.post("/v1/rooms", room.creation())
    assert room.owner.room_ids() == [room.id]


def test_a_machine_creates_rooms_only_for_itself(api, room):
    with refused(403, "forbidden"):
        room.owner.post("/v1/rooms", Room(make_machine(api)).creation())


def test_creating_a_room_again_returns_it(room, clock):
    [first] = room.owner.get("/v1/rooms")
    clock.advance(5)
    assert room.owner.post("/v1/rooms", room.creation()) == first
    assert room.owner.get("/v1/rooms") == [first]


def test_a_room_id_with_another_name_or_owner_is_a_conflict(api, room):
    before = room.owner.get("/v1/rooms")
    other = make_machine(api, can_create_rooms=True)
    with refused(409, "conflict"):
        room.owner.post("/v1/rooms", room.creation() | {"name": "another"})
    with refused(409, "conflict"):
        other.post("/v1/rooms", room.creation() | {"owner_machine_id": other.id})
    assert room.owner.get("/v1/rooms") == before
    assert other.room_ids() == []


def test_a_room_for_a_missing_or_deleted_owner_is_not_found(api):
    deleted = make_machine(api)
    deleted.delete(deleted.path)
    for owner in (Machine(api), deleted):
        with refused(404, "not_found"):
            api.admin.post("/v1/rooms", Room(owner).creation())


def test_rooms_are_listed_in_order_of_creation_not_of_id_or_joining(api, clock):
    machine = make_machine(api, can_create_rooms=True)
    ids = sorted((new_id() for _ in range(3)), reverse=True)
    oldest = Room(make_machine(api), id=ids[0])
    for room in (oldest, Room(machine, id=ids[1]), Room(machine, id=ids[2])):
        api.admin.post("/v1/rooms", room.creation())
        clock.advance(1)
    oldest.admit(machine)
    assert machine.room_ids() == ids


def test_rooms_created_in_one_millisecond_are_listed_by_id(api, clock):
    machine = make_machine(api, can_create_rooms=True)
    clock.freeze()
    ids = sorted(new_id() for _ in range(3))
    for room_id in reversed(ids):
        machine.post("/v1/rooms", Room(machine, id=room_id).creation())
    assert machine.room_ids() == ids


def test_a_machine_is_in_at_most_32_rooms_owned_or_joined(api, room):
    machine = make_machine(api, can_create_rooms=True)
    joined = make_room(api)
    joined.admit(machine)
    owned = [make_room(api, owner=machine) for _ in range(31)]
    invitation = room.invite()

    with refused(409, "capacity"):
        make_room(api, owner=machine)
    with refused(409, "capacity"):
        api.admin.post("/v1/rooms", Room(machine).creation())
    with refused(409, "capacity"):
        machine.join(invitation)
    assert invitation.uses() == 0

    # What adds no room still works at the limit.
    assert machine.post("/v1/rooms", owned[0].creation())["room_id"] == owned[0].id
    joined.admit(machine)

    # Deleting a room frees a place at once, and so does leaving one.
    machine.delete(owned[0].path)
    machine.join(invitation)
    joined.remove(machine, by=machine)
    make_room(api, owner=machine)
    assert len(machine.room_ids()) == 32


@pytest.mark.parametrize("by", ["its owner", "an admin"])
def test_a_deleted_room_is_gone_for_everyone_at_once(api, room, reviewer, by):
    entry = reviewer.publish()
    invitation = room.invite()

    assert (room.owner if by == "its owner" else api.admin).delete(room.path) == {"ok": True}

    assert room.owner.room_ids() == reviewer.machine.room_ids() == []
    for call in (room.entries, room.member_ids, room.invite, reviewer.inbox, reviewer.publish, reviewer.show):
        with refused(403, "forbidden"):
            call()
    with refused(403, "forbidden"):
        room.entry(entry["entry_id"])
    with refused(403, "forbidden"):
        room.owner.delete(room.path)
    with refused(404, "not_found"):
        api.admin.delete(room.path)
    with refused(410, "invite_unavailable"):
        Machine(api).join(invitation)


def test_deleting_a_room_erases_its_log_and_no_other(relay, room, author, reviewer):
    erased, kept = f"erased {new_id()}", f"kept {new_id()}"
    author.ask(reviewer, content=erased)
    make_room(relay.api, owner=room.owner).session().publish(kept)
    room.owner.delete(room.path)
    wait_until(lambda: erased not in relay.database.dump())
    assert kept in relay.database.dump()
