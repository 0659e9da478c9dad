"""What wrk sends, and the rooms and sessions behind it."""

from contextlib import suppress
from typing import NamedTuple

from tests.benchmarks import wire
from tests.benchmarks.plain_api import PlainApi
from tests.support.builders import Session, make_room
from tests.support.tenants import Tenant

ROOMS = 32
PAGE = 50
POLL = "Empty `inbox` poll, 32 rooms"
PUBLISH = "Publish 500 bytes with one ping, 32 rooms"
PUBLISH_IN_ONE_ROOM = "The same in one room"
PRESENCE = "Presence refresh of 16 sessions"


class Workload(NamedTuple):
    connections: int
    requests: list[bytes]
    # Lists of sessions, each being all that a machine shows in a room.
    crews: list[list[Session]]
    least_share: float | None = None

    def renew(self):
        """Leases are shorter than a run, so call this before each use."""
        for crew in self.crews:
            _show(crew)

    def warm_up(self, send_for):
        """A worker may refuse some while it opens its connections and plans its statements."""
        self.renew()
        with suppress(AssertionError):
            send_for(1)


def _show(crew):
    crew[0].room.present(crew[0].machine, crew, lease_seconds=90)
    return crew


def _crew(room, machine, count):
    return _show([Session(room, machine) for _ in range(count)])


class _Rooms:
    """In each, the owner has 16 sessions, of which the first pings the one session of a member."""

    def __init__(self, rooms):
        self.crews = [_crew(room, room.owner, 16) for room in rooms]
        self.readers = [_crew(room, room.members[0], 1) for room in rooms]

    def polls(self, least_share=None, **options):
        return Workload(32, [wire.poll(crew[1], **options) for crew in self.crews], self.crews, least_share)

    def presence(self, least_share):
        return Workload(32, [wire.presence(crew) for crew in self.crews], self.crews, least_share)

    def publishes(self, least_share=None, rooms=ROOMS, **fields):
        crews, readers = self.crews[:rooms], self.readers[:rooms]
        requests = [
            wire.publish(crew[0], [reader.id], **fields)
            for crew, (reader,) in zip(crews, readers, strict=True)
        ]
        return Workload(32, requests, crews + readers, least_share)

    def one_thread(self):
        return self.publishes(rooms=1, thread_id=self.crews[0][0].publish()["thread_id"])

    def pages(self, least_share=None, rooms=slice(None)):
        requests = []
        for (author, *_), reader in zip(self.crews[rooms], self.readers[rooms], strict=True):
            for _ in range(PAGE + 10):
                author.publish(wire.CONTENT, ping=reader)
            requests.append(wire.request(author.machine, "GET", f"{author.room.path}/entries", limit=PAGE))
        return Workload(8, requests, [], least_share)


def _ping_all(api):
    hall = make_room(api, members=1)
    crowd = [_crew(hall, machine, 128) for machine in (hall.owner, *hall.members)]
    return Workload(2, [wire.publish(crowd[0][0], "all")], crowd)


def of_one_tenant(relay):
    api = PlainApi(relay)
    rooms = _Rooms([make_room(api, members=1) for _ in range(ROOMS)])
    return {
        POLL: rooms.polls(2.5),
        PUBLISH: rooms.publishes(0.65),
        PUBLISH_IN_ONE_ROOM: rooms.publishes(0.55, rooms=1),
        PRESENCE: rooms.presence(1.3),
        "Page of 50 entries": rooms.pages(1.0, rooms=slice(1, 2)),
        "Publish that pings 255 sessions": _ping_all(api),
        "Empty poll with Java's `Upgrade: h2c`": rooms.polls(headers=wire.JAVA_UPGRADE),
        "Publish, all in one thread": rooms.one_thread(),
    }


def of_many_tenants(relay):
    """Polls, publishes and pages."""
    api = PlainApi(relay)
    rooms = _Rooms([Tenant(api).room(members=1) for _ in range(ROOMS)])
    return [rooms.polls(), rooms.publishes(), rooms.pages()]
