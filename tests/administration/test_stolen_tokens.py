from types import SimpleNamespace

import pytest

from tests.released.release import release
from tests.support.api import Caller, refused
from tests.support.builders import DAY_MS, Invitation, Machine, make_machine, new_id, new_secret, now_ms
from tests.support.server import RelayProcess
from tests.support.tenants import ADMIN, Tenant

__all__ = ["release"]

EVERYTHING = {"tokens": True, "machines": True, "invites": True}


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
def test_what_a_token_made_under_the_release_is_found_after_the_upgrade(release, scratch, database):
    with release.server(scratch, database) as old:
        theft = steal(old.api)
    with RelayProcess(scratch, database, port=old.port):
        check_everything_ends(theft)
