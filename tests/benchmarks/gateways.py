"""Gateways that call as real ones do. In each room one has a busy session, which now and then pings.

Every 15 s each lists its rooms, reads its machine, sends presence and polls the inboxes of two idle
sessions. A busy session polls three times every 2 s, and publishes once in 20 s. Connections are kept as
Java's client keeps them.
"""

import asyncio
import random
from contextlib import asynccontextmanager

from tests.benchmarks import wire
from tests.benchmarks.line import Line
from tests.benchmarks.schedule import milliseconds_since
from tests.support.builders import Session

GATEWAYS_A_ROOM = 10
IDLE_SESSIONS = 2
REFRESH_SECONDS = 15
MODEL_CALL_SECONDS = 2
CALLS_A_PUBLISH = 10


class _Gateway:
    def __init__(self, port, room, machine, *, busy):
        self.line = Line(port)
        self.idle = [Session(room, machine, state="idle", wake_allowed=True) for _ in range(IDLE_SESSIONS)]
        self.busy = Session(room, machine) if busy else None
        sessions = [*self.idle, *filter(None, [self.busy])]
        self.presence = wire.presence(sessions)
        self.lists = [wire.request(machine, "GET", path) for path in ("/v1/rooms", "/v1/rooms/machine")]
        self.inboxes = {session: wire.poll(session, after=0) for session in sessions}


class Gateways:
    def __init__(self, crowd):
        self._crowd, self._made, self._active = crowd, [], []

    def __len__(self):
        return len(self._active)

    def resize(self, rooms):
        """No session exists until a run begins, so no lease lapses however long this takes."""

        def furnish(room, machines):
            return [_Gateway(self._crowd.port, room, each, busy=each is room.owner) for each in machines]

        self._made += self._crowd.make_rooms(rooms - len(self._made), GATEWAYS_A_ROOM, furnish)
        self._active = [gateway for crew in self._made[:rooms] for gateway in crew]

    @asynccontextmanager
    async def taking_part(self, schedule):
        """`polls` gets the ms from when a model call was due until its three polls were answered."""
        self._call, self.polls = schedule.call, []
        await asyncio.gather(*(self._appear(self._active[start::4]) for start in range(4)))
        for index, gateway in enumerate(self._active):
            schedule.every(REFRESH_SECONDS, self._refresh, gateway)
            if gateway.busy:
                pending = wire.poll(gateway.busy, "pending")
                ping = wire.publish(gateway.busy, [self._active[index + 1].idle[0].id])
                schedule.every(MODEL_CALL_SECONDS, self._model_call, gateway, pending, ping)
        yield
        for gateway in self._active:
            gateway.line.close()

    async def _appear(self, gateways):
        for gateway in gateways:
            await self._call(gateway.line, gateway.presence)

    async def _refresh(self, due, gateway):
        for request in (*gateway.lists, gateway.presence):
            await self._call(gateway.line, request)
        for session in gateway.idle:
            await self._inbox(gateway, session)

    async def _model_call(self, due, gateway, pending, ping):
        for _ in range(2):
            await self._call(gateway.line, pending)
        await self._inbox(gateway, gateway.busy)
        self.polls.append(milliseconds_since(due))
        if random.randrange(CALLS_A_PUBLISH) == 0:
            await self._call(gateway.line, ping)

    async def _inbox(self, gateway, session):
        if body := await self._call(gateway.line, gateway.inboxes[session]):
            cursor = int(body.rpartition(b'"after":')[2].partition(b",")[0])
            if b"&after=%d " % cursor not in gateway.inboxes[session]:
                gateway.inboxes[session] = wire.poll(session, after=cursor)
