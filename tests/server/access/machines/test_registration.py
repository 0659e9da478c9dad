import hashlib

import pytest

from tests.support.api import refused
from tests.support.builders import Machine, make_machine, make_room, new_id, now_ms


def test_a_registered_machine_reads_itself_back_and_may_not_create_rooms_by_default(api):
    machine = Machine(api, "laptop")
    registered = machine.register()
    assert registered == {
        "machine_id": machine.id,
        "name": "laptop",
        "can_create_rooms": False,
        "created_at": pytest.approx(now_ms(), abs=30_000),
    }
    assert machine.describe() == registered
    assert machine.room_ids() == []


def test_registering_again_updates_the_name_and_the_permission_only(api, clock):
    machine = Machine(api)
    first = machine.register()
    clock.advance(5)
    again = machine.register(name="renamed", can_create_rooms=True)
    assert again == first | {"name": "renamed", "can_create_rooms": True}
    assert machine.describe() == again
    assert machine.register() == first


def test_a_known_id_with_another_credential_is_a_conflict(api):
    machine = make_machine(api, "laptop")
    other = Machine(api, "desktop", id=machine.id)
    with refused(409, "conflict"):
        other.register()
    assert machine.describe()["name"] == "laptop"
    with refused(401, "unauthorized"):
        other.describe()


def test_a_known_credential_with_another_id_is_a_conflict(api):
    machine = make_machine(api)
    with refused(409, "conflict"):
        Machine(api, token=machine.token).register()
    assert machine.describe()["machine_id"] == machine.id


def test_one_machines_id_with_another_machines_credential_is_a_conflict(api):
    laptop, desktop = make_machine(api), make_machine(api)
    with refused(409, "conflict"):
        laptop.register(credential=desktop.token)


def test_an_admin_grants_and_withdraws_the_right_to_create_rooms(api):
    machine = make_machine(api)
    assert api.admin.patch(machine.path, {"can_create_rooms": True})["can_create_rooms"] is True
    room = make_room(api, owner=machine)
    assert api.admin.patch(machine.path, {"can_create_rooms": False}) == machine.describe()
    with refused(403, "forbidden"):
        make_room(api, owner=machine)
    assert machine.room_ids() == [room.id]


def test_changing_a_missing_machine_is_not_found(api):
    with refused(404, "not_found"):
        api.admin.patch(f"/v1/rooms/machines/{new_id()}", {"can_create_rooms": True})


@pytest.mark.parametrize(
    "name", ["build host", " <b>'żółw'</b> ", "🐢" * 80], ids=["plain", "markup", "longest"]
)
def test_a_machine_renames_itself_and_its_rooms_show_the_new_name(room, name):
    before = room.owner.describe()
    assert room.owner.patch("/v1/rooms/machine", {"name": name}) == before | {"name": name}
    assert [member["name"] for member in room.owner.get(f"{room.path}/members")] == [name]


def test_credentials_and_invitation_tokens_are_stored_only_as_sha256(relay, room):
    invitation = room.invite()
    joined = Machine(relay.api)
    joined.join(invitation)
    stored = relay.database.dump()
    for secret in (room.owner.token, joined.token, invitation.token):
        assert hashlib.sha256(secret.encode()).hexdigest() in stored
        assert secret not in stored
        assert secret.encode().hex() not in stored
