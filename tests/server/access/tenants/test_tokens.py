import asyncio
import re

from relay.server.access.tenants import tokens
from tests.support.api import Caller, refused
from tests.support.builders import Machine
from tests.support.tenants import ADMIN, Tenant, listed, shared_tenant
from tests.support.workers import bearer, each_worker


def test_a_token_rotates_with_no_downtime_and_its_revocation_holds_at_once_on_every_worker(relay, api):
    tenant = Tenant(api)
    machine = tenant.machine()
    with each_worker(relay) as workers:

        def statuses(token):
            return [worker.get(f"{ADMIN}/self", headers=bearer(token)).status_code for worker in workers]

        new = tenant.post(f"{ADMIN}/tokens", {"name": " second "})
        forged = new["token"][:-43] + "x" * 43
        assert statuses(forged) == [403, 403]
        assert statuses(tenant.token) == statuses(new["token"]) == [200, 200]
        assert statuses(forged) == [403, 403]
        successor = Caller(api, new["token"])
        successor.delete(f"{ADMIN}/tokens/{tenant.created['token_id']}")
        assert (statuses(tenant.token), statuses(new["token"])) == ([403, 403], [200, 200])
    assert successor.get(f"{ADMIN}/self") == {"role": "tenant", "tenant_id": tenant.id}
    items = listed(successor, "tokens")
    assert [(item["name"], "revoked_at" in item) for item in items] == [("first", True), ("second", False)]
    assert machine.describe()["machine_id"] == machine.id


def test_a_token_fits_the_protocol_begins_with_its_id_and_is_stored_as_argon2id(relay, api):
    tenant = shared_tenant(api, "host")
    token_id = tenant.created["token_id"]
    assert re.fullmatch(f"cra_{token_id}_[A-Za-z0-9_-]{{43}}", tenant.token)
    stored = relay.database.value("SELECT token_hash FROM admin_tokens WHERE token_id = $1", token_id)
    assert stored.startswith("$argon2id$")
    assert tenant.token[-43:] not in relay.database.dump()
    with refused(409, "conflict"):
        Machine(api, token=tenant.token).register()


def test_an_issued_operator_token_is_out_of_a_tenants_reach(api):
    issued, tenant = api.admin.post(f"{ADMIN}/tokens", {"name": "deputy"}), shared_tenant(api, "host")
    assert issued["token_id"] not in [item["token_id"] for item in listed(tenant, "tokens")]
    with refused(404, "not_found"):
        tenant.delete(f"{ADMIN}/tokens/{issued['token_id']}")
    assert Caller(api, issued["token"]).get(f"{ADMIN}/self") == {"role": "operator"}


def test_a_tenant_that_issues_many_tokens_does_not_hold_up_the_check_of_anothers():
    async def story():
        quiet = await tokens.mint()
        backlog = [asyncio.create_task(tokens.mint("noisy")) for _ in range(12)]
        await asyncio.sleep(0)
        assert await tokens.matches(quiet.token, quiet.token_hash, "quiet")
        unfinished = sum(task.cancel() for task in backlog)
        await asyncio.wait(backlog)
        return unfinished

    assert asyncio.run(story()) >= 4
