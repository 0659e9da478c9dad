"""Every route against every kind of caller. Routes are rows of `route_table`; callers live in `world`."""

import pytest

from relay.server.app import routes
from tests.server.route_table import MEMBER, ROUTES
from tests.server.world import CALLERS, KEYS, AgentWorld, KeyWorld, World
from tests.support.api import assert_refused
from tests.support.builders import new_id

pytestmark = pytest.mark.slow

CODES = {401: "unauthorized", 403: "forbidden", 404: "not_found"}


@pytest.fixture(scope="module")
def shared_world(api):
    return World(api)


@pytest.fixture
def world(shared_world):
    return shared_world.renew()


def outcome(response):
    return response.status_code, response.json()["error"]["code"] if response.is_error else None


def test_the_table_has_exactly_the_routes_of_the_app():
    # /mcp speaks JSON-RPC, so tests/server/mcp tries each kind of caller on it.
    tabled = [route for route in routes() if route.path != "/mcp"]
    served = [f"{method} {route.path}" for route in tabled for method in route.methods]
    assert sorted(route.name for route in ROUTES) == sorted(served)


@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_a_route_admits_only_the_callers_that_it_should(route, world):
    expected, given = {}, {}
    for kind in CALLERS:
        status = route.access.status(kind)
        stage = World(world.api) if route.fresh and status == 200 else world
        expected[kind] = status, CODES.get(status)
        given[kind] = outcome(route.send(stage, getattr(stage, kind)))
    assert given == expected


@pytest.fixture(scope="module")
def shared_keys(api):
    """Each kind's world, and its key there."""
    worlds = {each: each(api) for each in (KeyWorld, AgentWorld)}
    stages = {kind: worlds[AgentWorld if kind == "default_key" else KeyWorld] for kind in KEYS}
    return stages, {kind: getattr(stage, kind) for kind, stage in stages.items()}


@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_a_route_admits_only_the_keys_that_it_should(route, world, shared_keys):
    expected = {kind: (status := route.status_for_key(kind), CODES.get(status)) for kind in KEYS}
    stages, keys = shared_keys
    if len({*expected.values()}) == 1:
        given = {kind: outcome(route.send(world, key)) for kind, key in keys.items()}
    elif route.method == "GET":
        given = {kind: outcome(route.send(stages[kind], key)) for kind, key in keys.items()}
    else:
        given, stage = {}, None
        for kind in KEYS:
            if type(stage) is not type(stages[kind]):
                stage = type(stages[kind])(world.api)
            given[kind] = outcome(route.send(stage, getattr(stage, kind)))
            # A route that ends a name or a mark spoils it here, since that is the key's own.
            if expected[kind][0] == 200 and (route.fresh or route.name.endswith(("leave", "{session_id}"))):
                stage = None
    assert given == expected


@pytest.mark.parametrize("route", [route for route in ROUTES if "{room_id}" in route.template], ids=str)
def test_a_missing_room_looks_forbidden_to_a_machine_and_missing_to_an_admin(route, world):
    path = route.path(world, room_id=new_id())
    options = route.options(world, world.owner)
    assert_refused(world.owner.request(route.method, path, **options), 403, "forbidden")
    status = 404 if "operator" in route.access.allowed else 403
    assert_refused(world.operator.request(route.method, path, **options), status, CODES[status])


@pytest.mark.parametrize("route", [r for r in ROUTES if r.access is MEMBER and r.names_a_session], ids=str)
def test_a_member_cannot_act_as_the_session_of_another(route, world):
    response = world.member.request(route.method, route.path(world), **route.options(world, world.owner))
    assert outcome(response) == ((409, "conflict") if route.name.endswith("presence") else (403, "forbidden"))


def test_a_creator_cannot_make_a_room_for_another_machine(world):
    body = {"room_id": new_id(), "name": "review", "owner_machine_id": world.other_owner.id}
    assert_refused(world.owner.request("POST", "/v1/rooms", json=body), 403, "forbidden")


def test_an_entry_cannot_be_read_through_another_room(world, room):
    assert_refused(room.owner.request("GET", f"{room.path}/entries/{world.entry_id}"), 404, "not_found")


def test_an_invitation_cannot_be_revoked_through_another_room(world, room):
    invitation = room.invite()
    world.owner.delete(f"{world.room.path}/invites/{invitation.id}")
    assert World(world.api).unknown_token.join(invitation)["room"]["room_id"] == room.id
