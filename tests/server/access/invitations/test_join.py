"""Joining by invitation. The capacity checks are with the limits, in rooms/ and test_races.py."""

import pytest

from tests.support.api import refused
from tests.support.builders import Invitation, Machine, make_machine, make_room, new_id, new_secret


def test_a_new_machine_joins_and_keeps_the_credential_it_came_with(api, room):
    machine = Machine(api, "desktop")
    joined = machine.join(room.invite())
    assert joined == {"machine": machine.describe(), "room": room.owner.get("/v1/rooms")[0]}
    assert (joined["machine"]["name"], joined["machine"]["can_create_rooms"]) == ("desktop", False)
    assert machine.room_ids() == [room.id]


@pytest.mark.parametrize("reason", ["unknown", "expired", "revoked", "used up"])
def test_an_unavailable_invitation_admits_nobody_and_leaves_no_machine_behind(api, room, clock, reason):
    invitation = room.invite(expires_at=clock.now() + 30_000)
    match reason:
        case "unknown":
            invitation = Invitation(room, {"token": new_secret()})
        case "expired":
            clock.advance(31)
        case "revoked":
            invitation.revoke()
        case "used up":
            Machine(api).join(invitation)
    machine = Machine(api)
    with refused(410, "invite_unavailable"):
        machine.join(invitation)
    with refused(401, "unauthorized"):
        machine.describe()
    assert Machine(api, id=machine.id).register()["machine_id"] == machine.id


def test_an_invitation_works_until_the_millisecond_of_its_expiry(api, room, clock):
    invitation = room.invite(expires_at=clock.freeze() + 1000, max_uses=2)
    clock.advance(0.999)
    Machine(api).join(invitation)
    clock.advance(0.001)
    with refused(410, "invite_unavailable"):
        Machine(api).join(invitation)


@pytest.mark.parametrize("how", ["removed", "deleted"])
def test_a_use_is_never_given_back(api, room, how):
    invitation, machine = room.invite(), Machine(api)
    machine.join(invitation)
    if how == "removed":
        room.remove(machine)
    else:
        machine.delete(machine.path)
    assert invitation.uses() == 1
    with refused(410, "invite_unavailable"):
        Machine(api).join(invitation)


def test_a_known_machine_keeps_its_name_and_permission(api, room):
    machine = make_machine(api, "laptop", can_create_rooms=True)
    before = machine.describe()
    assert machine.join(room.invite(), machine_name="another")["machine"] == before == machine.describe()


def test_a_known_machine_must_present_its_own_credential(api, room):
    invitation, machine = room.invite(), make_machine(api)
    for token in (new_secret(), make_machine(api).token):
        with refused(403, "forbidden"):
            Machine(api, id=machine.id, token=token).join(invitation)
    assert (invitation.uses(), machine.room_ids()) == (0, [])


def test_a_known_credential_with_a_new_id_is_a_conflict(api, room):
    invitation = room.invite()
    with refused(409, "conflict"):
        Machine(api, token=make_machine(api).token).join(invitation)
    assert invitation.uses() == 0


def test_a_current_members_new_request_takes_a_use_and_changes_nothing_else(api, room, clock):
    invitation, machine = room.invite(max_uses=3), Machine(api)
    machine.join(invitation)
    before = room.owner.get(f"{room.path}/members")
    clock.advance(5)
    machine.join(invitation)
    room.owner.join(invitation)
    assert invitation.uses() == 3
    assert room.owner.get(f"{room.path}/members") == before
    with refused(410, "invite_unavailable"):
        machine.join(invitation)


@pytest.mark.parametrize("max_uses", [1, 2], ids=["used up", "with a use left"])
def test_the_same_request_repeats_its_answer_and_takes_no_use(api, room, max_uses):
    invitation, machine, request_id = room.invite(max_uses=max_uses), Machine(api), new_id()
    first = machine.join(invitation, request_id=request_id)
    assert machine.join(invitation, request_id=request_id) == first
    assert invitation.uses() == 1


@pytest.mark.parametrize("max_uses", [1, 2], ids=["used up", "with a use left"])
def test_another_machines_request_id_is_a_conflict(api, room, max_uses):
    invitation, request_id, other = room.invite(max_uses=max_uses), new_id(), Machine(api)
    Machine(api).join(invitation, request_id=request_id)
    with refused(409, "conflict"):
        other.join(invitation, request_id=request_id)
    assert invitation.uses() == 1
    with refused(401, "unauthorized"):
        other.describe()


@pytest.mark.parametrize("max_uses", [1, 5], ids=["used up", "with uses left"])
@pytest.mark.parametrize("how", ["was removed", "left"])
def test_a_former_member_needs_a_new_invitation_whatever_its_request_id(api, room, how, max_uses):
    invitation, machine, request_id = room.invite(max_uses=max_uses), Machine(api), new_id()
    machine.join(invitation, request_id=request_id)
    room.remove(machine, by=machine if how == "left" else room.owner)
    for attempt in (request_id, new_id()):
        with refused(403, "forbidden"):
            machine.join(invitation, request_id=attempt)
    assert (invitation.uses(), machine.room_ids()) == (1, [])
    machine.join(room.invite())
    assert machine.room_ids() == [room.id]


def test_removal_from_one_room_does_not_bar_another_rooms_invitation(api, room):
    machine, other = room.admit(), make_room(api)
    invitation = other.invite()
    room.remove(machine)
    assert machine.join(invitation)["room"]["room_id"] == other.id


@pytest.mark.parametrize("reason", ["revoked", "expired"])
def test_a_dead_invitation_is_reported_before_the_credential_a_removal_or_a_repeat(api, room, clock, reason):
    invitation = room.invite(max_uses=5, expires_at=clock.now() + 30_000)
    member, removed, request_id = Machine(api), Machine(api), new_id()
    member.join(invitation, request_id=request_id)
    removed.join(invitation)
    room.remove(removed)
    if reason == "revoked":
        invitation.revoke()
    else:
        clock.advance(31)
    for machine in (Machine(api, id=member.id), Machine(api, token=member.token), removed, member):
        with refused(410, "invite_unavailable"):
            machine.join(invitation, request_id=request_id)


def test_the_credential_is_checked_before_the_request_id_and_the_uses(api, room):
    invitation, member, request_id = room.invite(), Machine(api), new_id()
    member.join(invitation, request_id=request_id)
    for known in (member, make_machine(api)):
        with refused(403, "forbidden"):
            Machine(api, id=known.id).join(invitation, request_id=request_id)
    with refused(409, "conflict"):
        Machine(api, token=member.token).join(invitation)


def test_another_machines_request_id_is_reported_before_a_removal(api, room):
    invitation, removed, request_id = room.invite(max_uses=5), Machine(api), new_id()
    Machine(api).join(invitation, request_id=request_id)
    removed.join(invitation)
    room.remove(removed)
    with refused(409, "conflict"):
        removed.join(invitation, request_id=request_id)
