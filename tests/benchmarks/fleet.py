"""Gateways that call as real ones do, on a fixed schedule. Time counts from when a call was due."""

import asyncio
import gc
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import uvloop

from tests.benchmarks import report, wire
from tests.benchmarks.stage import megabytes
from tests.support.builders import Session, make_room

GATEWAYS_A_ROOM = 10
IDLE_SESSIONS = 2
REFRESH_SECONDS = 15
MODEL_CALL_SECONDS = 2
CALLS_A_PUBLISH = 10
GIVES_UP_SECONDS = 5


class _Gateway:
    def __init__(self, port, room, machine, *, busy):
        self.line = wire.Line(port)
        self.idle = [Session(room, machine, state="idle", wake_allowed=True) for _ in range(IDLE_SESSIONS)]
        self.busy = Session(room, machine) if busy else None
        self.presence = wire.presence([*self.idle, *filter(None, [self.busy])])
        self.cursors = Counter()
        self.lists = [wire.request(machine, "GET", path) for path in ("/v1/rooms", "/v1/rooms/machine")]


class Fleet:
    """One gateway in each room has a busy session, which now and then pings an idle one."""

    def __init__(self, relay):
        self.relay = relay
        self.gateways = []

    def grow_to(self, count):
        def crew(_):
            room = make_room(self.relay.api, members=GATEWAYS_A_ROOM - 1)
            machines = [room.owner, *room.members]
            return [_Gateway(self.relay.port, room, each, busy=each is room.owner) for each in machines]

        with ThreadPoolExecutor(4) as threads:
            for gateways in threads.map(crew, range((count - len(self.gateways)) // GATEWAYS_A_ROOM)):
                self.gateways += gateways

    def run(self, seconds):
        """Fill `polls` (ms), `errors`, `requests` and `memory` (MB, each 15 s after the first)."""
        self.polls, self.errors, self.requests, self.memory = [], Counter(), 0, []
        # The generator's own pauses would count as the relay's.
        gc.collect()
        gc.freeze()
        gc.set_threshold(20_000)
        uvloop.run(self._run(seconds))
        self.p99 = report.percentile(self.polls, 0.99)
        return self.p99 < 100 and not self.errors and max(self.memory) < 200

    async def _run(self, seconds):
        for gateway in self.gateways:
            await self._call(gateway, gateway.presence)
        self.requests, self._end = 0, time.monotonic() + seconds
        phases = random.Random(1)
        async with asyncio.TaskGroup() as self._tasks:
            self._every(REFRESH_SECONDS, 0.99, self._weigh)
            for index, gateway in enumerate(self.gateways):
                self._every(REFRESH_SECONDS, phases.random(), self._refresh, gateway)
                if gateway.busy:
                    peer = self.gateways[index + 1].idle[0]
                    self._every(MODEL_CALL_SECONDS, phases.random(), self._model_call, gateway, peer)
        for gateway in self.gateways:
            gateway.line.close()

    def _every(self, period, phase, step, *arguments):
        async def repeat():
            due = time.monotonic() + period * phase
            while due < self._end:
                await asyncio.sleep(due - time.monotonic())
                self._tasks.create_task(step(due, *arguments))
                due += period

        self._tasks.create_task(repeat())

    async def _weigh(self, due):
        self.memory.append(megabytes(self.relay))

    async def _refresh(self, due, gateway):
        for request in (*gateway.lists, gateway.presence):
            await self._call(gateway, request)
        for session in gateway.idle:
            await self._inbox(gateway, session)

    async def _model_call(self, due, gateway, peer):
        """What counts is the time until all three polls are answered, one after another."""
        for _ in range(2):
            await self._call(gateway, wire.poll(gateway.busy, "pending"))
        await self._inbox(gateway, gateway.busy)
        self.polls.append((time.monotonic() - due) * 1000)
        if random.randrange(CALLS_A_PUBLISH) == 0:
            await self._call(gateway, wire.publish(gateway.busy, [peer.id]))

    async def _inbox(self, gateway, session):
        if body := await self._call(gateway, wire.poll(session, after=gateway.cursors[session.id])):
            gateway.cursors[session.id] = int(body.rpartition(b'"after":')[2].partition(b",")[0])

    async def _call(self, gateway, request):
        self.requests += 1
        try:
            async with asyncio.timeout(GIVES_UP_SECONDS):
                status, _, body = await gateway.line.send(request)
        except (OSError, EOFError) as error:
            status = type(error).__name__
        if status == 200:
            return body
        self.errors[status] += 1
        return None

    def report(self, seconds, met):
        times = [f"{each:.1f}" for each in (report.percentile(self.polls, 0.5), self.p99)]
        load = (
            f"{len(self.gateways):,}",
            len(self.gateways) // GATEWAYS_A_ROOM,
            f"{self.requests / seconds:,.0f}",
        )
        memory = f"{self.memory[len(self.memory) // 10]:.0f} to {self.memory[-1]:.0f}"
        report.row(
            *load,
            *times,
            ", ".join(f"{count} of {kind}" for kind, count in self.errors.items()) or 0,
            memory,
            "yes" if met else "no",
        )


def _heading():
    report.heading(
        "Gateways",
        "Busy sessions",
        "Requests a second",
        "Three polls, p50 ms",
        "p99",
        "Errors",
        "Worker, MB",
        "Holds",
    )


def run(stage, options):
    with stage.relay(rate_limit=None) as relay:
        fleet = Fleet(relay)
        fleet.grow_to(options.gateways)
        quick = fleet.run(options.fleet_seconds)
    flat = fleet.memory[-1] <= fleet.memory[len(fleet.memory) // 10] * 1.1
    met = quick and flat
    _heading()
    fleet.report(options.fleet_seconds, met)
    return met


def find_largest(stage, options):
    """Five hundred more gateways at a time, for half a minute each, until the fleet no longer holds."""
    _heading()
    with stage.relay(rate_limit=None) as relay:
        fleet = Fleet(relay)
        # A new relay opens its connections and plans its statements, which in half a minute would be the p99.
        fleet.grow_to(500)
        fleet.run(REFRESH_SECONDS)
        for count in range(500, 15_001, 500):
            fleet.grow_to(count)
            met = fleet.run(30)
            fleet.report(30, met)
            if not met:
                break
    return count > options.gateways
