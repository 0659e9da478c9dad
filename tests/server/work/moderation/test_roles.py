from tests.support.api import refused
from tests.support.builders import DAY_MS, Invitation, Machine, new_id, new_secret, now_ms


def people(room):
    return [
        each["title"] for each in room.owner.get(f"{room.relay_path}/sessions")["sessions"] if each["person"]
    ]


def test_the_owner_names_and_dismisses_moderators_who_cannot_name_others(room, author):
    member, other = room.admit(), room.admit()
    path = f"{room.relay_path}/moderators/{member.id}"
    assert set(room.owner.put(path)["moderators"]) == {room.owner.id, member.id}
    assert member.post(f"{room.relay_path}/pause")["paused"]
    assert (
        member.post(f"{room.relay_path}/entries/{author.publish()['entry_id']}/redact")["content"]
        == "[redacted]"
    )
    with refused(403, "forbidden"):
        member.put(f"{room.relay_path}/moderators/{other.id}")
    with refused(409, "conflict"):
        room.owner.delete(f"{room.relay_path}/moderators/{room.owner.id}")
    room.owner.delete(path)
    with refused(403, "forbidden"):
        member.post(f"{room.relay_path}/resume")


def test_an_invitation_can_admit_a_moderator_who_loses_the_role_by_leaving(api, room):
    body = {"invite_id": new_id(), "token": new_secret(), "expires_at": now_ms() + DAY_MS, "moderator": True}
    room.owner.post(f"{room.relay_path}/invites", body)
    machine = Machine(api)
    machine.join(Invitation(room, body))
    assert machine.id in machine.get(room.relay_path)["moderators"]
    room.remove(machine)
    assert room.admit(machine).get(room.relay_path)["moderators"] == [room.owner.id]


def test_a_person_stays_one_through_presence_but_not_past_its_machines_removal(room, reviewer):
    room.mark_person(reviewer)
    reviewer.drop()
    reviewer.show(title="renamed")
    assert people(room) == ["renamed"]
    room.remove(reviewer.machine)
    room.admit(reviewer.machine)
    reviewer.show()
    assert people(room) == []
