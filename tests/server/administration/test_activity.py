import asyncio

from relay.server.messages.history.hourly_counts import tally_entries
from relay.server.platform.db.pool import Database
from tests.support.tenants import ADMIN, Tenant, shared_tenant


def test_entries_are_counted_in_their_hour_for_their_tenant_alone(relay, api, clock):
    async def housekeeping():
        database = Database(relay.database.url, 1)
        while await database.write(lambda db: tally_entries(db, None)):
            pass
        await database.close()

    def counts(admin, **query):
        return [hour["entries"] for hour in admin.get(f"{ADMIN}/activity", **query)["items"]]

    tenant = Tenant(api)
    writer = tenant.room().standing("ops")
    clock.freeze()
    for _ in range(3):
        writer.publish()
    asyncio.run(housekeeping())
    clock.advance(2 * 3600)
    writer.publish()
    assert counts(tenant) == counts(api.admin, tenant_id=tenant.id) == [0] * 333 + [3, 0, 1]
    assert sum(counts(shared_tenant(api, "other"), tenant_id=tenant.id)) == 0
