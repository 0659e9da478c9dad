"""Making many rooms full of machines, dealt out among many tenants."""

from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from tests.benchmarks.plain_api import PlainApi
from tests.support.builders import Machine
from tests.support.tenants import Tenant

TENANTS = 100


def _side_by_side(make, items):
    with ThreadPoolExecutor(4) as threads:
        return list(threads.map(make, items))


class Crowd:
    def __init__(self, relay):
        self.port, self._api = relay.port, PlainApi(relay)
        self._tenants = cycle(_side_by_side(Tenant, [self._api] * TENANTS))

    def make_rooms(self, count, machines, furnish):
        """Return `furnish(room, its machines)` for each new room. The first machine is the owner."""

        def make(tenant):
            room, members = tenant.room(), [Machine(self._api) for _ in range(machines - 1)]
            invitation = room.invite(max_uses=len(members))
            for member in members:
                member.join(invitation)
            return furnish(room, [room.owner, *members])

        return _side_by_side(make, islice(self._tenants, max(count, 0)))
