"""Creating, changing, suspending, exporting and deleting a tenant."""

import json

from tests.support.api import refused
from tests.support.builders import Machine, new_id
from tests.support.tenants import ADMIN, Tenant, listed, shared_tenant
from tests.support.waiting import wait_until


def test_a_change_keeps_what_it_leaves_out_and_names_are_unique_in_any_case(api):
    tenant, taken = Tenant(api, max_machines=5, max_rooms=2), shared_tenant(api, "host").name
    assert "retention_days" not in tenant.created
    changed = tenant.change(name=f" {tenant.name} two ", max_rooms=None, max_bytes=9)
    assert (changed["name"], changed["max_machines"], changed["max_bytes"]) == (f"{tenant.name} two", 5, 9)
    assert "max_rooms" not in changed
    assert (
        listed(api.admin, "tenants", name=changed["name"].upper()) == listed(tenant, "tenants") == [changed]
    )
    with refused(409, "conflict"):
        tenant.change(name=taken.upper())
    with refused(409, "conflict"):
        Tenant(api, name=f"{taken} ")
    Tenant(api, name=f"Émile {taken}")
    with refused(409, "conflict"):
        Tenant(api, name=f"émile {taken}")


def test_suspension_stops_a_tenants_tokens_machines_rooms_and_invitations_and_loses_nothing(api):
    tenant, other = Tenant(api), shared_tenant(api, "host")
    room, abroad = tenant.room(), other.room()
    guest, visitor = room.session(room.admit(other.machine())), abroad.session(abroad.admit(room.owner))
    entry, invitation = guest.publish(), room.invite()
    calls = [tenant.usage, room.entries, guest.inbox, guest.publish, visitor.publish]
    calls.append(lambda: Machine(api).join(invitation))
    assert api.admin.post(f"{tenant.path}/suspend")["suspended"]
    for call in calls:
        with refused(403, "forbidden") as caught:
            call()
        assert "suspended" in caught.value.message
    assert abroad.entries()["entries"] == []
    assert not api.admin.post(f"{tenant.path}/resume")["suspended"]
    assert room.entries()["entries"] == [entry]
    for call in calls:
        call()


def test_an_export_has_all_of_one_tenant_and_no_secret(api):
    tenant, other = Tenant(api), shared_tenant(api, "host")
    room, abroad = tenant.room(members=1), other.room()
    invitation, author = room.invite(), room.session()
    entries = [author.ask(room.session(room.members[0])), author.publish("Żółw\n\u2028" * 3)]
    abroad.session(abroad.admit(room.owner)).publish("said abroad")
    response = tenant.request("GET", f"{tenant.path}/export")
    lines = [json.loads(line) for line in response.content.splitlines()]
    kinds = ["tenant", "token", "machine", "machine", "room", "member", "member", "invite", "invite"]
    assert [line["type"] for line in lines] == [
        *kinds,
        "entry",
        "entry",
        "session",
        "session",
        "delivery",
        *["audit"] * 7,
        "end",
    ]
    for line, entry in zip(lines[9:11], entries, strict=True):
        assert line.items() >= entry.items()
    absent = [tenant.token, room.owner.token, invitation.token, "argon2", "_hash", abroad.id, "said abroad"]
    assert [text for text in absent if text in response.text] == []


def test_deleting_a_tenant_erases_what_it_holds_and_nothing_of_its_neighbours(relay, api):
    tenant, other = Tenant(api), shared_tenant(api, "host")
    room, abroad, content = tenant.room(), other.room(), f"confidential-{new_id()}"
    guest, invitation = room.admit(other.machine()), room.invite()
    room.session().publish(content)
    visitor = abroad.session(abroad.admit(room.owner))
    said, request = visitor.publish(), abroad.session().ask(visitor)
    api.admin.delete(tenant.path)

    with refused(403, "forbidden"):
        tenant.usage()
    with refused(401, "unauthorized"):
        room.owner.describe()
    with refused(410, "invite_unavailable"):
        guest.join(invitation)
    with refused(404, "not_found"):
        api.admin.get(tenant.path)
    for kind in ("tenants", "tokens", "machines", "rooms", "invites"):
        assert listed(api.admin, kind, tenant_id=tenant.id) == [], kind
    assert (guest.room_ids(), abroad.member_ids()) == ([], [abroad.owner.id])
    assert (abroad.entry(said["entry_id"]), abroad.states(request)) == (said, {visitor.id: "unavailable"})
    assert listed(api.admin, "audit", tenant_id=tenant.id, action="tenant.delete")
    assert Tenant(api, name=tenant.name).id != tenant.id
    wait_until(lambda: content not in relay.database.dump())


def test_the_default_tenant_cannot_be_deleted(api):
    (default,) = listed(api.admin, "tenants", name="default")
    with refused(409, "conflict"):
        api.admin.delete(f"{ADMIN}/tenants/{default['tenant_id']}")
