"""What one request takes on an idle relay, in turns with an earlier commit's relay."""

import asyncio
import json
import time
from itertools import cycle
from statistics import median

import uvloop

from tests.benchmarks import report, wire
from tests.benchmarks.line import Line
from tests.benchmarks.plain_api import PlainApi
from tests.released.release import committed_tree, released_tree
from tests.support.builders import Session, make_room

MOST_SLOWDOWN = 1.0
PAUSE_SECONDS = 0.003
# In a round, each request is timed this often on each relay for each of `--seconds`.
TIMES = 35


class _Caller:
    """One connection to one relay. A request in `requests` is sent as it is; a function gives the next."""

    def __init__(self, relay):
        room = make_room(PlainApi(relay), members=2)
        self._line = Line(relay.port)
        self._author, self._replier = room.session(), room.session(room.members[0])
        quiet, reader, pinged = room.session(), room.session(), room.session(room.members[0])
        for _ in range(60):
            self._author.publish(wire.CONTENT)
        self._replier.publish(wire.CONTENT, ping=[reader])
        crew, changes = [Session(room, room.members[1]) for _ in range(16)], []
        for state in ("idle", "running"):
            crew[0].state = state
            changes.append(wire.presence(crew))
        self._changes = cycle(changes)
        self._leases = [wire.presence(room.shown_by(each)) for each in (room.owner, room.members[0])]
        self.requests = {
            "Empty `inbox` poll": wire.poll(quiet),
            "Poll that finds an entry": wire.poll(reader),
            "Page of 50 entries": wire.request(room.owner, "GET", f"{room.path}/entries", limit=50),
            "Unchanged presence of 16 sessions": changes[-1],
            "Presence with one of them changed": self._change,
            "Publish with one ping": wire.publish(self._author, [pinged.id]),
            "Reply to a question": self._reply,
            "Room list": wire.request(room.owner, "GET", "/v1/rooms"),
        }

    async def _change(self):
        return next(self._changes)

    async def _reply(self):
        question = await self._send(wire.publish(self._author, [self._replier.id], reply_required=True))
        return wire.publish(self._replier, [], reply_to=json.loads(question)["entry_id"])

    async def _send(self, request):
        status, _, body = await self._line.send(request)
        assert status == 200, body
        return body

    async def renew(self):
        for request in self._leases:
            await self._send(request)

    async def milliseconds(self, name):
        request = self.requests[name]
        request = await request() if callable(request) else request
        await asyncio.sleep(PAUSE_SECONDS)
        began = time.perf_counter()
        await self._send(request)
        return (time.perf_counter() - began) * 1000

    def close(self):
        self._line.close()


async def _medians(callers, name, count):
    times = {caller: [] for caller in callers}
    for caller in callers:
        await caller.renew()
    for index in range(count):
        # Each goes first equally often.
        for caller in reversed(callers) if index % 2 else callers:
            times[caller].append(await caller.milliseconds(name))
    return [median(each) for each in times.values()]


async def _compare(callers, options):
    rounds = {name: [] for name in callers[0].requests}
    # The first round warms up, and is left out.
    for count in [TIMES] + [TIMES * options.seconds] * options.rounds:
        for name, medians in rounds.items():
            medians.append(await _medians(callers, name, count))
    for caller in callers:
        caller.close()
    return {name: medians[1:] for name, medians in rounds.items()}


def run(stage, options):
    with (
        committed_tree(options.against) if options.against else released_tree() as tree,
        stage.relay(**tree.settings) as earlier,
        stage.relay() as relay,
    ):
        rounds = uvloop.run(_compare([_Caller(earlier), _Caller(relay)], options))
    report.heading("Request", f"{options.against or 'Released'}, ms", "Now, ms", "Times as long", "Target")
    met = [report.slowdown(name, pairs, MOST_SLOWDOWN) for name, pairs in rounds.items()]
    return all(met)
