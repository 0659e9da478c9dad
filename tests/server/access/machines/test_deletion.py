import hashlib

import pytest

from tests.support.api import refused
from tests.support.builders import Machine, make_machine, make_room


@pytest.mark.parametrize("by", ["itself", "an admin"])
def test_a_deleted_machine_is_unknown_to_everyone(api, by):
    machine = make_machine(api)
    answer = (machine if by == "itself" else api.admin).delete(machine.path)
    assert answer == {"machine_id": machine.id, "deleted_rooms": 0, "retained_history": False}
    with refused(401, "unauthorized"):
        machine.describe()
    with refused(401, "unauthorized"):
        machine.delete(machine.path)
    with refused(404, "not_found"):
        api.admin.delete(machine.path)
    with refused(404, "not_found"):
        api.admin.patch(machine.path, {"can_create_rooms": True})


def test_deleting_a_machine_erases_the_hash_of_its_credential(relay):
    machine = make_machine(relay.api)
    digest = hashlib.sha256(machine.token.encode()).hexdigest()
    assert digest in relay.database.dump()
    machine.delete(machine.path)
    assert digest not in relay.database.dump()


def test_deleting_a_machine_deletes_the_rooms_it_owns_and_takes_it_out_of_the_others(api, room):
    machine = make_machine(api, can_create_rooms=True)
    owned = [make_room(api, owner=machine) for _ in range(2)]
    owned[0].admit(room.owner)
    room.admit(machine)
    room.session(machine)

    assert machine.delete(machine.path)["deleted_rooms"] == 2

    assert room.owner.room_ids() == [room.id]
    assert room.member_ids() == [room.owner.id]
    assert room.sessions() == []
    with refused(403, "forbidden"):
        room.owner.get(f"{owned[0].path}/entries")


def test_a_room_deleted_earlier_is_not_counted_again(room):
    room.owner.delete(room.path)
    assert room.owner.delete(room.owner.path)["deleted_rooms"] == 0


def test_entries_that_a_deleted_machine_wrote_in_other_rooms_stay(room, reviewer):
    entry = reviewer.publish()
    assert reviewer.machine.delete(reviewer.machine.path)["retained_history"] is True
    assert room.entries()["entries"] == [entry]


def test_an_entry_that_pinged_a_machine_is_retained_history(author, reviewer):
    author.publish(ping=[reviewer])
    assert reviewer.machine.delete(reviewer.machine.path)["retained_history"] is True


@pytest.mark.parametrize("role", ["author", "recipient"])
def test_history_is_retained_even_after_the_machine_left_the_room(room, author, reviewer, role):
    if role == "author":
        reviewer.publish()
    else:
        author.publish(ping=[reviewer])
    room.remove(reviewer.machine)
    assert reviewer.machine.delete(reviewer.machine.path)["retained_history"] is True


def test_entries_that_do_not_involve_a_machine_are_not_its_history(author, reviewer):
    author.publish()
    assert reviewer.machine.delete(reviewer.machine.path)["retained_history"] is False


def test_entries_in_a_machines_own_rooms_are_not_retained(room, author, reviewer):
    author.publish()
    reviewer.publish(ping=[author])
    assert room.owner.delete(room.owner.path)["retained_history"] is False


def test_entries_in_a_deleted_room_are_not_retained(room, reviewer):
    reviewer.publish()
    room.owner.delete(room.path)
    assert reviewer.machine.delete(reviewer.machine.path)["retained_history"] is False


def test_history_belongs_to_the_machine_that_held_the_session_at_the_time(api, room, author, reviewer):
    reviewer.publish()
    author.publish(ping=[reviewer])
    room.remove(reviewer.machine)
    successor = room.admit(Machine(api))
    room.session(successor, id=reviewer.id)
    assert successor.delete(successor.path)["retained_history"] is False
    assert reviewer.machine.delete(reviewer.machine.path)["retained_history"] is True
