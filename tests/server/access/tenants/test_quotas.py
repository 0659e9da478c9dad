from functools import partial

import pytest

from tests.server.test_races import race, tally
from tests.support.api import refused
from tests.support.builders import Machine, Room, make_room
from tests.support.tenants import Tenant, shared_tenant


@pytest.fixture(scope="module")
def limited(api):
    return Tenant(api)


@pytest.fixture
def tenant(limited):
    limited.change(max_machines=None, max_rooms=None, max_bytes=None)
    return limited


def leave_room_for(tenant, quota, count, more):
    limit = tenant.usage()[count] + more
    tenant.change(**{quota: limit})
    return limit


def test_registrations_joins_and_moves_that_race_fill_the_machine_quota_exactly(api, tenant):
    invitation = tenant.room().invite(max_uses=20)
    outsiders = [shared_tenant(api, "home").machine() for _ in range(4)]
    limit = leave_room_for(tenant, "max_machines", "machines", 3)
    calls = [partial(machine.register, tenant) for machine in outsiders + [Machine(api) for _ in range(4)]]
    calls += [partial(Machine(api).join, invitation) for _ in range(4)]
    assert tally(race(calls)) == {"ok": 3, "capacity": 9}
    assert tenant.usage()["machines"] == limit


def test_a_full_tenant_still_takes_guests_and_its_own_machines_and_a_deletion_frees_a_place(api, tenant):
    room = tenant.room(members=1)
    leave_room_for(tenant, "max_machines", "machines", 0)
    room.owner.register(tenant, can_create_rooms=True)
    room.admit(shared_tenant(api, "home").machine())
    with refused(409, "capacity"):
        tenant.machine()
    tenant.delete(room.members[0].path)
    tenant.machine()


def test_rooms_that_race_fill_the_quota_exactly_and_a_deletion_frees_a_place(api, tenant):
    first = tenant.room()
    rooms = [Room(tenant.machine()) for _ in range(8)]
    limit = leave_room_for(tenant, "max_rooms", "rooms", 2)
    calls = [partial(room.owner.post, "/v1/rooms", room.creation()) for room in rooms]
    assert tally(race(calls)) == {"ok": 2, "capacity": 6}
    first.owner.post("/v1/rooms", first.creation())
    first.owner.delete(first.path)
    make_room(api, owner=first.owner)
    assert tenant.usage()["rooms"] == limit


def test_entries_that_race_in_many_rooms_fill_the_byte_quota_exactly(tenant):
    sessions = [tenant.room().session() for _ in range(6)]
    limit = leave_room_for(tenant, "max_bytes", "stored_bytes", 300)
    calls = [partial(session.publish, "é" * 50) for session in sessions * 2]
    assert tally(race(calls)) == {"ok": 3, "capacity": 9}
    assert tenant.usage()["stored_bytes"] == limit


def test_an_owed_reply_and_a_retry_pass_a_full_quota_and_nothing_else_does(api, tenant):
    room = tenant.room()
    author, guest = room.session(), room.session(room.admit(shared_tenant(api, "home").machine()))
    first, second = author.ask(guest, idempotency_key="k"), author.ask(guest, content="x" * 500)
    leave_room_for(tenant, "max_bytes", "stored_bytes", 0)
    assert guest.publish("Yes.", reply_to=first["entry_id"])["reply_to"] == first["entry_id"]
    assert guest.publish("Yes.", thread_id=second["entry_id"])["reply_to"] == second["entry_id"]
    assert author.ask(guest, idempotency_key="k")["entry_id"] == first["entry_id"]
    for fields in ({}, {"reply_to": first["entry_id"]}):
        with refused(409, "capacity"):
            guest.publish("More.", **fields)
    tenant.post(f"{room.relay_path}/entries/{second['entry_id']}/redact")
    guest.publish("More.")


def test_a_byte_quota_may_be_written_with_a_unit(api):
    tenant = Tenant(api, max_bytes="10GB")
    assert tenant.usage()["max_bytes"] == 10**10
    assert tenant.change(max_bytes=" 1.5 KiB")["max_bytes"] == 1536
    for unclear in ("", "1,5GB", "10 parsecs", "9999999TB"):
        with refused(400, "invalid_request"):
            tenant.change(max_bytes=unclear)
