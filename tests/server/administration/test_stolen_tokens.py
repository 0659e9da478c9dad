from types import SimpleNamespace

import pytest

from tests.released.release import first_release
from tests.support.api import Caller, refused
from tests.support.builders import (
    DAY_MS,
    Invitation,
    Machine,
    Room,
    make_machine,
    make_room,
    new_id,
    new_secret,
    now_ms,
)
from tests.support.notices import Subscription, shared_receiver
from tests.support.server import RelayProcess
from tests.support.tenants import ADMIN, Tenant, listed, shared_tenant

__all__ = ["first_release"]

EVERYTHING = {"tokens": True, "machines": True, "invites": True, "rooms": True, "rights": True}


def issue(api, by, name):
    made = by.post(f"{ADMIN}/tokens", {"name": name})
    holder = Caller(api, made["token"])
    holder.id, holder.path = made["token_id"], f"{ADMIN}/tokens/{made['token_id']}"
    return holder


def steal(api):
    """The thief hides behind a token that it has since revoked."""
    tenant = Tenant(api)
    room, stolen = tenant.room(members=1), issue(api, tenant, "stolen")
    middle = issue(api, stolen, "middle")
    last = issue(api, middle, "last")
    last.delete(middle.path)
    planted, intruder = make_machine(api, "planted", admin=last), Machine(api, "intruder")
    body = {"invite_id": new_id(), "token": new_secret(), "expires_at": now_ms() + DAY_MS, "max_uses": 5}
    stolen.post(f"{room.path}/invites", body)
    intruder.join(invitation := Invitation(room, body))
    return SimpleNamespace(**locals())


def seize(api):
    """The thief lets a machine in and gives it the room. That one lets in an accomplice."""
    tenant = Tenant(api)
    room, stolen = tenant.room(members=1), issue(api, tenant, "stolen")
    body = {"invite_id": new_id(), "token": new_secret(), "expires_at": now_ms() + DAY_MS}
    stolen.post(f"{room.path}/invites", body)
    usurper, invitation = Machine(api, "usurper"), Invitation(room, body)
    usurper.join(invitation)
    stolen.post(f"{room.relay_path}/transfer", {"machine_id": usurper.id})
    seized = Room(usurper, id=room.id)
    accomplice, spare = seized.admit(Machine(api, "accomplice")), seized.invite()
    for machine in (accomplice, room.members[0]):
        usurper.put(f"{room.relay_path}/moderators/{machine.id}")
    tap = Subscription(room.standing("tap", accomplice), shared_receiver(), "/tap", events=True)
    invitation_path = f"{room.relay_path}/invites/{invitation.id}"
    return SimpleNamespace(**locals())


def check_the_room_is_back(theft):
    room = theft.room
    assert room.owner.get(room.relay_path)["moderators"] == [room.owner.id]
    assert set(room.member_ids()) == {room.owner.id, room.members[0].id}
    assert listed(theft.tenant, "subscriptions") == []
    with refused(410, "invite_unavailable"):
        Machine(room.owner.api).join(theft.spare)


def names(made):
    return {kind: [each["name"] for each in made[kind]] for kind in ("rooms", "members", "rights")}


def check_everything_ends(theft):
    ended = theft.tenant.post(f"{theft.stolen.path}/revoke", EVERYTHING)
    assert ended == {
        "ok": True,
        "tokens": [theft.last.id],
        "machines": [theft.planted.id],
        "invites": [theft.invitation.id],
        "evicted": [theft.intruder.id],
    }
    for caller, path in ((theft.last, f"{ADMIN}/self"), (theft.planted, "/v1/rooms")):
        with refused(403, "forbidden"):
            caller.get(path)
    assert set(theft.room.member_ids()) == {theft.room.owner.id, theft.room.members[0].id}
    assert not any(theft.tenant.get(f"{theft.stolen.path}/made").values())


def test_what_a_token_made_is_found_through_its_tokens_and_ends_only_when_asked(api):
    theft = steal(api)
    assert theft.tenant.post(f"{theft.stolen.path}/revoke", {})["tokens"] == []
    made = theft.tenant.get(f"{theft.stolen.path}/made")
    assert [each["name"] for each in made["tokens"] + made["machines"]] == ["last", "planted"]
    assert made["invites"][0]["used_by"][0]["name"] == "intruder"
    check_everything_ends(theft)


def test_what_came_before_the_theft_stays_and_so_does_the_callers_own_token(api, clock):
    tenant = Tenant(api)
    path, ours = f"{ADMIN}/tokens/{tenant.created['token_id']}", tenant.machine("ours")
    clock.advance(60)
    since, planted = clock.now(), tenant.machine("planted")
    assert tenant.get(f"{path}/made")["last"]
    replacement = issue(api, tenant, "replacement")
    newer = make_machine(api, admin=replacement)
    assert not replacement.get(f"{path}/made")["last_with_tokens"]
    ended = replacement.post(f"{path}/revoke", EVERYTHING | {"since": since})
    assert (ended["tokens"], ended["machines"]) == ([], [planted.id])
    assert ours.room_ids() == newer.room_ids() == []


def test_a_room_that_a_token_gave_away_comes_back_without_what_its_owner_gave(api):
    theft = seize(api)
    made = theft.tenant.get(f"{theft.stolen.path}/made")
    assert names(made) == {"rooms": ["usurper"], "members": ["accomplice"], "rights": ["desktop"]}
    assert made["rooms"][0]["heir_id"] == theft.room.owner.id
    assert [each["subscription_id"] for each in made["subscriptions"]] == [theft.tap.id]
    ended = theft.tenant.post(f"{theft.stolen.path}/revoke", EVERYTHING)
    assert ended == {
        "ok": True,
        "tokens": [],
        "machines": [theft.usurper.id],
        "rooms": [theft.room.id],
        "invites": [each["invite_id"] for each in made["invites"]],
        "rights": [theft.room.members[0].id],
        "evicted": [theft.accomplice.id, theft.usurper.id],
        "subscriptions": [theft.tap.id],
    }
    check_the_room_is_back(theft)
    assert not any(theft.tenant.get(f"{theft.stolen.path}/made").values())


def test_an_owner_that_came_of_a_link_is_named_and_stays_until_an_admin_takes_the_room_back(api):
    theft = seize(api)
    path = theft.invitation_path
    assert names(theft.tenant.post(f"{path}/preview", {})) == {
        "rooms": ["usurper"],
        "members": [],
        "rights": [],
    }
    assert theft.tenant.post(f"{path}/revoke", {"evict": True}) == {"evicted": []}
    with refused(403, "forbidden"):
        theft.usurper.post(f"{path}/revoke", {"take_back": True})
    assert names(theft.tenant.post(f"{path}/preview", {"take_back": True}))["members"] == ["accomplice"]
    theft.tenant.post(f"{path}/revoke", {"take_back": True})
    check_the_room_is_back(theft)
    assert not any(theft.tenant.post(f"{path}/preview", {"take_back": True}).values())


def test_an_owner_that_has_removed_the_one_before_is_suspended(api):
    theft = seize(api)
    theft.seized.remove(theft.room.owner)
    (room,) = theft.tenant.post(f"{theft.invitation_path}/preview", {"take_back": True})["rooms"]
    assert room["ending"] == "suspend"
    assert theft.tenant.post(f"{theft.invitation_path}/revoke", {"take_back": True})["machines"] == [
        theft.usurper.id
    ]
    for machine in (theft.usurper, theft.accomplice):
        with refused(403, "forbidden"):
            machine.get(f"{theft.room.path}/entries")
    assert theft.room.members[0].room_ids() == [theft.room.id]


def test_evicting_reaches_those_whom_a_user_let_in_though_it_has_left_and_spares_one_invited_again(api):
    theft = seize(api)
    room, path = theft.room, f"{theft.invitation_path}/revoke"
    theft.usurper.post(f"{room.relay_path}/transfer", {"machine_id": room.owner.id})
    room.remove(theft.usurper, by=theft.usurper)
    assert room.owner.post(f"{theft.invitation_path}/preview", {})["subscriptions"] == []
    assert room.owner.post(path, {"evict": True})["evicted"] == [theft.accomplice.id]
    check_the_room_is_back(theft)
    room.admit(theft.accomplice)
    assert room.owner.post(path, {"evict": True}) == {"evicted": []}


def test_an_owner_that_tries_its_own_link_does_not_come_of_it(api):
    room = Tenant(api).room()
    leaked = room.invite(max_uses=2)
    room.owner.join(leaked)
    room.admit()
    path = f"{room.relay_path}/invites/{leaked.id}"
    assert not any(api.admin.post(f"{path}/preview", {"take_back": True}).values())


def test_rights_that_a_token_gave_to_the_teams_own_machines_are_withdrawn(api):
    tenant = Tenant(api)
    room, stolen = tenant.room(members=2), issue(api, tenant, "stolen")
    insider, laptop = room.members
    tenant.post(f"{ADMIN}/machines/{laptop.id}/suspend")
    stolen.post(f"{ADMIN}/machines/{laptop.id}/resume")
    stolen.put(f"{room.relay_path}/moderators/{insider.id}")
    stolen.patch(insider.path, {"can_create_rooms": True})
    agent = room.standing("agent", insider)
    insider.put(f"{room.relay_path}/people/{agent.id}")
    Subscription(agent, shared_receiver(), "/events", events=True)
    own = Subscription(agent, shared_receiver(), "/own")
    made = tenant.get(f"{stolen.path}/made")
    assert [each["right"] for each in made["rights"]] == ["moderator", "person", "create_rooms"]
    assert tenant.post(f"{stolen.path}/revoke", EVERYTHING)["machines"] == [laptop.id]
    assert not any(tenant.get(f"{stolen.path}/made").values())
    assert room.owner.get(room.relay_path)["moderators"] == [room.owner.id]
    assert (insider.room_ids(), insider.describe()["can_create_rooms"]) == ([room.id], False)
    assert [each["subscription_id"] for each in listed(tenant, "subscriptions")] == [own.id]


def test_a_planted_machine_does_not_escape_by_moving_to_another_tenant(api):
    tenant = Tenant(api)
    room, stolen = tenant.room(), issue(api, tenant, "stolen")
    planted = room.admit(make_machine(api, "planted", admin=stolen))
    planted.register(shared_tenant(api, "home"))
    den = make_room(api, owner=make_machine(api, can_create_rooms=True, admin=stolen), members=1)
    tenant.post(f"{stolen.path}/revoke", EVERYTHING)
    assert planted.room_ids() == den.members[0].room_ids() == []


def test_what_an_operator_token_made_is_found_in_every_tenant(api):
    deputy = issue(api, api.admin, "deputy")
    planted = deputy.post(f"{ADMIN}/tokens", {"name": "planted", "tenant_id": Tenant(api).id})
    machine = make_machine(api, admin=Caller(api, planted["token"]))
    made = api.admin.get(f"{deputy.path}/made")
    assert [each["token_id"] for each in made["tokens"]] == [planted["token_id"]]
    assert [each["machine_id"] for each in made["machines"]] == [machine.id]


def test_an_operator_token_is_not_the_last_while_the_settings_hold_one(api):
    assert not api.admin.get(f"{issue(api, api.admin, 'deputy').path}/made")["last"]


@pytest.mark.slow
@pytest.mark.unmigrated
def test_what_a_token_made_under_a_release_is_found_after_the_upgrade(first_release, scratch, database):
    with first_release.server(scratch, database) as old:
        theft = steal(old.api)
    with RelayProcess(scratch, database, port=old.port):
        check_everything_ends(theft)
