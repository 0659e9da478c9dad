"""Looking at an invitation, and joining under a name."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.api import assert_refused
from tests.support.builders import Machine, new_id


def preview(machine, invitation):
    return machine.request("POST", "/relay/v1/invitation", json={"invite_token": invitation.token})


def arrive(machine, invitation, name):
    body = {"invite_token": invitation.token, "machine_id": machine.id, "machine_name": machine.name}
    return machine.request("POST", "/relay/v1/join", json=body | {"session_id": new_id(), "name": name})


def test_a_refused_name_takes_no_use_and_leaves_no_machine(api, room):
    room.standing("lead")
    invitation, machine = room.invite(), Machine(api)
    assert_refused(arrive(machine, invitation, "Lead"), 409, "conflict")
    assert invitation.uses() == 0
    assert_refused(machine.request("GET", "/v1/rooms/machine"), 401, "unauthorized")
    assert arrive(machine, invitation, " second  lead").json() == {"room_id": room.id, "name": "second lead"}


def test_a_machine_takes_one_use_even_in_a_race_and_a_member_takes_none(api, room):
    invitation, machine = room.invite(max_uses=9), Machine(api)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda name: arrive(machine, invitation, name).status_code, "abcd")) == {200}
    assert arrive(room.admit(), invitation, "e").status_code == 200
    assert invitation.uses() == 1


def test_a_preview_uses_nothing_and_tells_each_caller_where_it_stands(api, room):
    invitation, machine = room.invite(), Machine(api)
    shown = {"room_id": room.id, "room_name": "review", "moderator": False}
    assert preview(machine, invitation).json() == shown | {"used_by_caller": False, "takes_a_use": True}
    machine.join(invitation)
    assert preview(machine, invitation).json() == shown | {"used_by_caller": True, "takes_a_use": False}
    assert_refused(preview(Machine(api), invitation), 410, "invite_unavailable")
    room.remove(machine)
    assert_refused(preview(machine, invitation), 403, "forbidden")
