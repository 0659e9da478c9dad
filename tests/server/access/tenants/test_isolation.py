"""What one tenant can see and do of another. The route table has every route against every admin."""

import json

import pytest

from tests.server.route_table import ADMIN as OWN_ADMIN
from tests.server.route_table import ROUTES
from tests.server.world import World
from tests.support.api import refused
from tests.support.builders import Machine, new_id
from tests.support.tenants import ADMIN, listed, shared_tenant

FILTERS = {
    "tenants": ["tenant_id", "name"],
    "tokens": ["tenant_id", "name"],
    "machines": ["tenant_id", "machine_id", "name"],
    "rooms": ["tenant_id", "room_id", "machine_id", "name"],
    "invites": ["tenant_id", "room_id", "invite_id"],
    "audit": ["tenant_id"],
}


@pytest.fixture(scope="module")
def world(api):
    return World(api)


@pytest.fixture(scope="module")
def host(api):
    return shared_tenant(api, "host")


@pytest.fixture(scope="module")
def home(api):
    return shared_tenant(api, "home")


@pytest.mark.parametrize("kind", FILTERS)
def test_no_list_or_filter_shows_another_tenants_things(api, world, host, kind):
    name = host.name
    room = host.room(name)
    room.owner.patch("/v1/rooms/machine", {"name": name})
    if kind == "tokens":
        host.post(f"{ADMIN}/tokens", {"name": name})
    values = {"tenant_id": host.id, "name": name, "room_id": room.id, "machine_id": room.owner.id}
    values["invite_id"] = room.invite().id
    for field in FILTERS[kind]:
        query = {field: values[field], "limit": 200}
        assert listed(host, kind, **query) == listed(api.admin, kind, **query) != [], field
        assert listed(world.home_admin, kind, **query) == [], field
    whole = json.dumps(listed(world.home_admin, kind, limit=200))
    assert [value for value in (*values.values(), world.room_id) if value in whole] == []


def test_another_tenants_thing_is_refused_as_a_missing_one_is_and_stays_as_it_was(world, host):
    missing = dict.fromkeys(("entry_id", "round_id", "council_id"), 2**53 - 1) | {"token_id": "0" * 12}
    guarded = [r for r in ROUTES if r.access.status("home_admin") == 404 and r.path_parameters(world)]
    requests = [(route, route.options(world, world.owner)) for route in guarded]
    outsider = world.home_admin
    before = host.request("GET", f"{host.path}/export").text
    for route, options in requests:
        nothing = {name: missing.get(name, new_id()) for name in route.path_parameters(world)}
        real = outsider.request(route.method, route.path(world), **options)
        unreal = outsider.request(route.method, route.path(world, **nothing), **options)
        assert (real.status_code, real.text) == (404, unreal.text), route.name
    assert {route.access is OWN_ADMIN for route in guarded} == {True, False}
    assert lasting(host.request("GET", f"{host.path}/export").text) == lasting(before)


def lasting(export):
    """Leases lapse by themselves."""
    return [json.loads(line) | {"live_sessions": 0} for line in export.splitlines()]


def test_a_tenants_admin_issues_tokens_for_no_other_tenant(host, home):
    with refused(404, "not_found"):
        home.post(f"{ADMIN}/tokens", {"name": "deploy", "tenant_id": host.id})


def test_a_tenants_admin_cannot_change_suspend_or_delete_even_its_own_tenant(host):
    for method, end in (("PATCH", ""), ("POST", "/suspend"), ("POST", "/resume"), ("DELETE", "")):
        with refused(403, "forbidden"):
            host.call(method, host.path + end, json={"max_rooms": None})


def tenant_of(machine):
    (item,) = listed(machine.api.admin, "machines", machine_id=machine.id)
    return item["tenant_name"]


def test_a_machine_gets_the_tenant_of_its_token_or_of_its_first_room(api, host, home):
    unowned = Machine(api)
    unowned.register()
    room = host.room(members=1)
    guest = room.admit(home.machine())
    machines = [unowned, room.owner, room.members[0], guest]
    assert [tenant_of(machine) for machine in machines] == ["default", host.name, host.name, home.name]


def test_a_rooms_admin_may_only_remove_a_guest(host, home):
    room = host.room()
    guest = room.admit(home.machine())
    members = listed(host, f"rooms/{room.id}/members")
    assert {item["machine_id"]: item["guest"] for item in members} == {room.owner.id: False, guest.id: True}
    assert listed(host, "machines", machine_id=guest.id) == []
    for method, path in (("DELETE", guest.path), ("POST", f"{ADMIN}/machines/{guest.id}/suspend")):
        with refused(404, "not_found"):
            host.call(method, path)
    with refused(409, "conflict"):
        host.post(f"{room.relay_path}/transfer", {"machine_id": guest.id})
    room.remove(guest, by=host)
    assert guest.room_ids() == []


def test_a_guests_home_admin_sees_nothing_of_its_visits_and_stays_out_of_the_hosts_record(host, home):
    room = host.room()
    guest = room.admit(home.machine())
    room.session(guest)
    (item,) = listed(home, "machines", machine_id=guest.id)
    assert (item["rooms"], item["live_sessions"]) == (0, 0)
    assert listed(home, "rooms", machine_id=guest.id) == []
    home.delete(guest.path)
    (event,) = host.get(f"{ADMIN}/audit", limit=1)["items"]
    assert (event["action"], event["actor"]) == ("member.remove", f"machine:{guest.id}")


def test_a_machine_moves_with_another_tenants_token_and_not_with_the_operators(host, home):
    machine = home.machine()
    machine.register()
    assert tenant_of(machine) == home.name
    with refused(409, "conflict"):
        Machine(machine.api, id=machine.id).register(host)
    machine.register(host)
    assert tenant_of(machine) == host.name
    (event,) = home.get(f"{ADMIN}/audit", limit=1)["items"]
    assert (event["action"], event["actor"]) == ("machine.move", f"machine:{machine.id}")


def test_a_machine_that_owns_a_room_or_is_suspended_cannot_move(host, home):
    owner, suspended = home.room().owner, home.machine()
    home.post(f"{ADMIN}/machines/{suspended.id}/suspend")
    for machine in (owner, suspended):
        with refused(409, "conflict"):
            machine.register(host)
        assert tenant_of(machine) == home.name
