"""A stolen laptop and a leaked link."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.route_table import ROUTES
from tests.server.world import World
from tests.support.api import Caller, refused
from tests.support.builders import Machine
from tests.support.tenants import ADMIN, listed, shared_tenant
from tests.support.waiting import wait_until
from tests.support.workers import bearer, each_worker


@pytest.fixture(scope="module")
def tenant(api):
    return shared_tenant(api, "host")


def test_a_suspended_owner_is_refused_everything_that_it_could_do(api, tenant):
    world = World(api)
    routes = [
        route
        for route in ROUTES
        if route.access.status("owner") == 200 != route.access.status("suspended_machine")
    ]
    requests = [(route.method, route.path(world), route.options(world, world.owner)) for route in routes]
    elsewhere = {"invite_token": tenant.room().invite().token}
    tenant.post(f"{ADMIN}/machines/{world.owner.id}/suspend")
    for method, path, options in [*requests, ("DELETE", world.owner.path, {})]:
        if "invite_token" in options.get("json", {}):
            options["json"] |= elsewhere
        with refused(403, "forbidden") as caught:
            world.owner.call(method, path, **options)
        assert "suspended" in caught.value.message, path


def test_suspension_holds_at_once_on_every_worker_and_loses_nothing(relay, tenant):
    room = tenant.room(members=1)
    author, reviewer = room.session(), room.session(room.members[0])
    request = reviewer.ask(author)
    with each_worker(relay) as workers:
        for action, status in (("resume", 200), ("suspend", 403), ("resume", 200)):
            tenant.post(f"{ADMIN}/machines/{room.owner.id}/{action}")
            answers = [each.get(f"{room.path}/entries", headers=bearer(room.owner.token)) for each in workers]
            assert [answer.status_code for answer in answers] == [status] * 2
            assert listed(tenant, "machines", machine_id=room.owner.id)[0]["suspended"] == (status == 403)
            reviewer.publish()
    assert author.pending() == [request]


def test_a_suspended_machines_invitations_stop_admitting_until_it_resumes(api, tenant):
    room = tenant.room()
    invitation = room.invite()
    tenant.post(f"{ADMIN}/machines/{room.owner.id}/suspend")
    with refused(410, "invite_unavailable"):
        Machine(api).join(invitation)
    tenant.post(f"{ADMIN}/machines/{room.owner.id}/resume")
    Machine(api).join(invitation)


def test_a_stolen_owners_room_passes_to_a_member_with_its_log_and_without_the_thiefs_links(api, tenant):
    room = tenant.room(members=1)
    stolen, heir, entry, link = room.owner, room.members[0], room.session().publish(), room.invite()
    tenant.post(f"{ADMIN}/machines/{stolen.id}/suspend")
    assert tenant.post(f"{room.relay_path}/transfer", {"machine_id": heir.id})["owner_machine_id"] == heir.id
    assert tenant.delete(stolen.path)["deleted_rooms"] == 0
    room.owner = heir
    assert room.entries()["entries"] == [entry]
    with refused(410, "invite_unavailable"):
        Machine(api).join(link)
    room.admit()


def test_a_room_goes_only_to_a_member_and_its_old_owner_becomes_one(tenant):
    room = tenant.room(members=1)
    for outsider in (tenant.machine(), Machine(tenant.api)):
        with refused(409, "conflict"):
            room.owner.post(f"{room.relay_path}/transfer", {"machine_id": outsider.id})
    room.owner.post(f"{room.relay_path}/transfer", {"machine_id": room.members[0].id})
    with refused(403, "forbidden"):
        room.invite()
    room.remove(room.owner, by=room.owner)


def test_evicting_removes_those_who_used_the_invitation_but_not_the_owner(api, tenant):
    room = tenant.room(members=1)
    leaked, intruder, heir = room.invite(max_uses=5), Machine(api), Machine(api)
    for machine in (intruder, heir):
        machine.join(leaked)
    session = room.session(intruder)
    request = room.session().ask(session)
    tenant.post(f"{room.relay_path}/transfer", {"machine_id": heir.id})
    path = f"{room.relay_path}/invites/{leaked.id}/revoke"
    assert tenant.post(path, {}) == {"evicted": []}
    with refused(410, "invite_unavailable"):
        Machine(api).join(leaked)
    assert tenant.post(path, {"evict": True}) == {"evicted": [intruder.id]}
    assert set(room.member_ids()) == {room.owner.id, room.members[0].id, heir.id}
    assert room.states(request) == {session.id: "unavailable"}
    assert tenant.post(path, {"evict": True}) == {"evicted": []}


def test_an_invitation_cannot_be_used_to_evict_through_another_room(room, tenant):
    other = tenant.room()
    invitation = other.invite()
    room.admit().join(invitation)
    with refused(404, "not_found"):
        room.owner.post(f"{room.relay_path}/invites/{invitation.id}/revoke", {"evict": True})
    assert len(room.member_ids()) == len(other.member_ids()) == 2


def test_a_former_owner_that_is_removed_keeps_no_way_back(api, tenant):
    room = tenant.room(members=1)
    invitation = room.invite(max_uses=5)
    tenant.post(f"{room.relay_path}/transfer", {"machine_id": room.members[0].id})
    room.remove(room.owner, by=tenant)
    for machine in (room.owner, Machine(api)):
        with refused(410, "invite_unavailable"):
            machine.join(invitation)


def test_a_write_that_waits_behind_its_machines_suspension_is_refused(relay, tenant):
    room = tenant.room()
    with ThreadPoolExecutor() as threads, relay.database.transaction() as held:
        held(f"SELECT FROM rooms WHERE room_id = '{room.id}' FOR NO KEY UPDATE")
        deletion = threads.submit(room.owner.request, "DELETE", room.path)
        wait_until(lambda: relay.database.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        held(f"UPDATE machines SET suspended_at = 1 WHERE machine_id = '{room.owner.id}'")
    assert deletion.result().status_code == 403
    assert listed(tenant, "rooms", room_id=room.id)


def test_a_token_that_is_revoked_while_it_issues_another_gets_none(relay, tenant):
    stolen = tenant.post(f"{ADMIN}/tokens", {"name": "stolen"})
    thief = Caller(relay.api, stolen["token"])
    with ThreadPoolExecutor() as threads, relay.database.transaction() as held:
        held(f"SELECT FROM tenants WHERE tenant_id = '{tenant.id}' FOR NO KEY UPDATE")
        issuing = threads.submit(thief.request, "POST", f"{ADMIN}/tokens", json={"name": "spare key"})
        wait_until(lambda: relay.database.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        tenant.delete(f"{ADMIN}/tokens/{stolen['token_id']}")
    assert issuing.result().status_code == 403
    assert not listed(tenant, "tokens", name="spare key")


def test_a_tenant_does_not_learn_what_a_former_guest_is_called_later(api, tenant):
    room = tenant.room()
    guest = room.admit(shared_tenant(api, "home").machine("visitor"))
    entry_id = room.session(guest).publish()["entry_id"]
    room.remove(guest)
    guest.patch("/v1/rooms/machine", {"name": "secret project"})
    seen = listed(tenant, "invites", room_id=room.id) + tenant.get(f"{ADMIN}/audit")["items"]
    seen.append(tenant.get(f"{ADMIN}/rooms/{room.id}/entries/{entry_id}"))
    assert guest.id in str(seen)
    assert "secret project" not in str(seen)
    assert [use["name"] for use in seen[0]["used_by"]] == ["visitor"]
    removed, joined = listed(tenant, "audit", q="visitor")
    assert (removed["machine_name"], joined["machine_name"], joined["actor_name"]) == ("visitor",) * 3
