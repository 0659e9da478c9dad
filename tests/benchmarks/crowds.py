"""Making many rooms full of machines."""

from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.plain_api import PlainApi
from tests.support.builders import Machine, make_room


def make_rooms(relay, count, machines, furnish):
    """Return `furnish(room, its machines)` for each new room. The first machine is the owner."""
    api = PlainApi(relay)

    def make(_):
        room = make_room(api)
        invitation, members = room.invite(max_uses=machines - 1), [Machine(api) for _ in range(machines - 1)]
        for member in members:
            member.join(invitation)
        return furnish(room, [room.owner, *members])

    with ThreadPoolExecutor(4) as threads:
        return list(threads.map(make, range(count)))
