import pytest

from tests.support.api import refused
from tests.support.builders import Machine, make_machine, make_room


def test_members_are_listed_by_machine_id_with_their_roles(api):
    room = make_room(api, members=4)
    listed = room.members[0].get(f"{room.path}/members")
    expected = [(room.owner.id, "owner"), *((member.id, "member") for member in room.members)]
    assert [(member["machine_id"], member["role"]) for member in listed] == sorted(expected)


@pytest.mark.parametrize("by", ["the owner", "itself", "an admin"])
def test_a_removed_member_loses_the_room_but_keeps_its_identity_and_its_entries(api, room, reviewer, by):
    machine, entry = reviewer.machine, reviewer.publish()
    remover = {"the owner": room.owner, "itself": machine, "an admin": api.admin}[by]

    assert room.remove(machine, by=remover) == {"ok": True}

    assert room.member_ids() == [room.owner.id]
    assert room.sessions() == []
    assert room.entries()["entries"] == [entry]
    assert machine.room_ids() == []
    with refused(403, "forbidden"):
        machine.get(f"{room.path}/entries")


def test_a_member_cannot_remove_another(room):
    first, second = room.admit(), room.admit()
    with refused(403, "forbidden"):
        room.remove(second, by=first)
    assert second.id in room.member_ids()


def test_the_owner_cannot_be_removed(api, room):
    for remover in (room.owner, api.admin):
        with refused(409, "conflict"):
            room.remove(room.owner, by=remover)
    assert room.member_ids() == [room.owner.id]


def test_removing_a_machine_that_is_no_member_is_forbidden(api, room):
    former = room.admit()
    room.remove(former)
    for machine in (former, make_machine(api), Machine(api)):
        for remover in (room.owner, api.admin):
            with refused(403, "forbidden"):
                room.remove(machine, by=remover)
    with refused(403, "forbidden"):
        room.remove(former, by=former)


def test_leaving_one_room_leaves_a_machines_other_rooms_alone(api, room, reviewer):
    other = make_room(api)
    elsewhere = other.session(other.admit(reviewer.machine), id=reviewer.id)
    request = other.session().ask(elsewhere)
    room.remove(reviewer.machine)
    assert reviewer.machine.room_ids() == [other.id]
    assert elsewhere.pending() == [request]
