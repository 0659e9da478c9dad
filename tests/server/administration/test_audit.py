import json

from relay.server.access.audit.operations import Action
from tests.support.api import Caller, assert_refused
from tests.support.builders import new_id
from tests.support.keys import Key
from tests.support.tenants import ADMIN, Tenant, listed, shared_tenant
from tests.support.waiting import wait_until


def test_every_change_of_access_is_recorded_with_who_and_when_and_no_secret(api, clock):
    newcomer, now = shared_tenant(api, "home").machine(), clock.freeze()
    tenant = Tenant(api)
    tenant.change(max_rooms=3)
    for action in ("suspend", "suspend", "resume"):
        api.admin.post(f"{tenant.path}/{action}")
    room = tenant.room()
    invitation, content = room.invite(), f"confidential-{new_id()}"
    newcomer.register(tenant, can_create_rooms=True)
    newcomer.join(invitation)
    tenant.patch(newcomer.path, {"can_create_rooms": False})
    tenant.post(f"{room.relay_path}/entries/{room.session().publish(content)['entry_id']}/redact")
    for action in ("suspend", "suspend", "resume"):
        tenant.post(f"{ADMIN}/machines/{newcomer.id}/{action}")
    room.owner.put(f"{room.relay_path}/moderators/{newcomer.id}")
    room.mark_person(room.session())
    room.dismiss(room.standing("bot").id)
    key = Key(room, "ci")
    device = key.device()
    key.revoke()
    room.set_policy("roundtable")
    for action in ("pause", "pause", "resume"):
        newcomer.post(f"{room.relay_path}/{action}")
    invitation.revoke()
    tenant.post(f"{room.relay_path}/transfer", {"machine_id": newcomer.id})
    room.remove(room.owner, by=newcomer)
    tenant.delete(newcomer.path)
    api.admin.delete(tenant.path)

    events = listed(api.admin, "audit", tenant_id=tenant.id, limit=7)[::-1]
    admin, owner, member = f"token:{tenant.created['token_id']}", room.owner.id, newcomer.id
    assert [(event["actor"].removeprefix("machine:"), event["action"]) for event in events] == [
        ("operator", "tenant.create"),
        ("operator", "token.create"),
        ("operator", "tenant.change"),
        ("operator", "tenant.suspend"),
        ("operator", "tenant.resume"),
        (admin, "machine.register"),
        (owner, "room.create"),
        (owner, "invite.create"),
        (admin, "machine.move"),
        (member, "member.join"),
        (admin, "machine.permit"),
        (admin, "entry.redact"),
        (admin, "machine.suspend"),
        (admin, "machine.resume"),
        (owner, "member.moderator"),
        (owner, "session.person"),
        (owner, "session.dismiss"),
        (owner, "key.create"),
        (owner, "key.create"),
        (owner, "key.claim"),
        (owner, "key.revoke"),
        (owner, "key.revoke"),
        (owner, "room.policy"),
        (member, "room.pause"),
        (member, "room.resume"),
        (owner, "invite.revoke"),
        (admin, "room.transfer"),
        (member, "member.remove"),
        (admin, "room.delete"),
        (admin, "machine.delete"),
        ("operator", "tenant.delete"),
        ("operator", "token.revoke"),
    ]
    elsewhere = {action for action in Action if action.startswith(("relay.", "subscription.", "key.expire"))}
    assert set(Action) - {event["action"] for event in events} == elsewhere
    assert {event["created_at"] for event in events} == {now}
    assert [event["actor_name"] for event in events[5:7]] == ["first", "Deleted machine"]
    private = [tenant.token[-43:], room.owner.token, newcomer.token, invitation.token, content, "hash"]
    private += [each.token.split(".")[1] for each in (key, device)]
    assert [text for text in private if text in json.dumps(events)] == []


def test_a_change_that_cannot_be_recorded_is_not_made(relay, api, room):
    member = room.admit()
    rule = f"CHECK (subject::text NOT LIKE '%{member.id}%') NOT VALID"
    relay.database.execute(f"ALTER TABLE audit_events ADD CONSTRAINT refusing {rule}")
    try:
        for method, path in (
            ("POST", f"{ADMIN}/machines/{member.id}/suspend"),
            ("DELETE", f"{room.path}/members/{member.id}"),
            ("DELETE", member.path),
        ):
            assert_refused(api.admin.request(method, path), 500, "rooms_unavailable")
    finally:
        relay.database.execute("ALTER TABLE audit_events DROP CONSTRAINT refusing")
    assert member.room_ids() == [room.id]


def test_a_guest_keeps_its_name_when_the_room_is_deleted(relay, api):
    tenant = Tenant(api)
    room = tenant.room()
    guest = room.admit(shared_tenant(api, "home").machine("visitor"))
    tenant.delete(room.path)
    wait_until(lambda: not relay.database.value(f"SELECT count(*) FROM rooms WHERE room_id = '{room.id}'"))
    assert [each["machine_name"] for each in listed(tenant, "audit", machine_id=guest.id)] == ["visitor"]


def test_a_transfer_names_the_former_owner_and_is_found_by_it(api):
    tenant = Tenant(api)
    room = tenant.room(members=1)
    tenant.post(f"{room.relay_path}/transfer", {"machine_id": room.members[0].id})
    (event,) = listed(tenant, "audit", action="room.transfer", machine_id=room.owner.id)
    assert (event["former_owner_name"], event["machine_name"]) == ("laptop", "desktop")
    assert listed(tenant, "audit", q="transfer laptop") == [event]


def test_first_tokens_are_told_apart_by_whose_they_are(api):
    tenant = Tenant(api)
    operators = api.admin.post(f"{ADMIN}/tokens", {"name": "first"})
    Caller(api, operators["token"]).post(f"{ADMIN}/tokens", {"name": "ci", "tenant_id": tenant.id})
    tenant.machine()
    api.admin.delete(f"{ADMIN}/tokens/{operators['token_id']}")
    registered, issued, *_ = listed(tenant, "audit")
    assert (registered["actor_name"], registered["actor_holder"]) == ("first", tenant.name)
    assert (issued["actor_name"], issued["actor_holder"]) == ("first", "the operator")
    assert issued["token_holder"] == tenant.name
