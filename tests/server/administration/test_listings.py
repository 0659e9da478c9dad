import pytest

from tests.support.api import assert_refused
from tests.support.builders import Machine, new_id
from tests.support.tenants import ADMIN, listed, shared_tenant


@pytest.fixture(scope="module")
def tenant(api):
    return shared_tenant(api, "host")


def test_lists_show_names_last_seen_and_usage(tenant, clock):
    clock.freeze()
    room = tenant.room("Żółw %", members=1)
    clock.advance(120)
    room.session().publish("é" * 10)
    (item,) = listed(tenant, "rooms", room_id=room.id)
    expected = {"name": "Żółw %", "owner_name": "laptop", "members": 2, "live_sessions": 1, "entries": 1}
    assert item.items() >= (expected | {"stored_bytes": 20, "last_entry_at": clock.now()}).items()
    (item,) = listed(tenant, "machines", machine_id=room.owner.id)
    expected = {
        "name": "laptop",
        "last_seen_at": clock.now(),
        "rooms": 1,
        "owned_rooms": 1,
        "live_sessions": 1,
    }
    assert item.items() >= expected.items()
    assert listed(tenant, "rooms", name="%") == []


def test_invitations_show_their_state_and_who_joined_by_each_to_the_owner_too(api, tenant, clock):
    room, stays, leaves = tenant.room(), Machine(api, "stays"), Machine(api, "leaves")
    used, revoked, expired = (
        room.invite(max_uses=2),
        room.invite(),
        room.invite(expires_at=clock.now() + 60_000),
    )
    unused = room.invite()
    stays.join(used)
    leaves.join(used)
    room.remove(leaves)
    revoked.revoke()
    clock.advance(61)
    items = listed(tenant, "invites", room_id=room.id)
    assert room.owner.get(f"{room.relay_path}/invites") == {"items": items}
    states = {used.id: "used", revoked.id: "revoked", expired.id: "expired", unused.id: "open"}
    assert {item["invite_id"]: item["state"] for item in items} == states
    uses = [(use["name"], use["still_member"]) for item in items for use in item["used_by"]]
    assert uses == [("stays", True), ("leaves", False)]
    leaves.join(unused)
    members = {
        item["machine_id"]: item.get("invite_id") for item in listed(tenant, f"rooms/{room.id}/members")
    }
    assert members == {room.owner.id: None, stays.id: used.id, leaves.id: unused.id}


def test_paging_gives_each_item_once_though_times_tie_and_earlier_items_go(tenant, clock):
    clock.freeze()
    name = new_id()
    made = sorted(tenant.machine(name).id for _ in range(6))
    first = tenant.get(f"{ADMIN}/machines", name=name.upper(), limit=2)
    tenant.delete(f"/v1/rooms/machines/{made[1]}")
    rest = listed(tenant, "machines", name=name, limit=2, cursor=first["next"])
    assert [item["machine_id"] for item in first["items"] + rest] == made
    assert "next" not in tenant.get(f"{ADMIN}/machines", name=name, limit=5)


@pytest.mark.parametrize("kind", ["tenants", "tokens", "machines", "rooms", "invites", "audit"])
def test_small_pages_add_up_to_a_large_one(api, tenant, kind):
    tenant.room(members=2)
    shared_tenant(api, "home").room()
    whole = api.admin.get(f"{ADMIN}/{kind}", limit=2)["items"]
    first = api.admin.get(f"{ADMIN}/{kind}", limit=1)
    second = api.admin.get(f"{ADMIN}/{kind}", limit=1, cursor=first["next"])
    assert first["items"] + second["items"] == whole


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=201", "cursor=x", "cursor=1_%00", "name=%00", "tenant_id=1"]
)
def test_a_bad_filter_is_refused(tenant, query):
    assert_refused(tenant.request("GET", f"{ADMIN}/machines?{query}"), 400, "invalid_request")
