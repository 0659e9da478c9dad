"""Connected agents, calling as `relay/agents/waker.py` and `hook_events.py` do.

Each has a machine of its own. A room has ten that are idle and so hold a wait, and one more that works.
That one calls a hook every 2 s, and every 20 s pings the next of the ten.
"""

import asyncio
import json
import math
import time
from contextlib import asynccontextmanager
from itertools import cycle

from relay.agents.waker import _HELD_BACK_SECONDS, _WAIT_SECONDS
from relay.client.calls import PAGE
from tests.benchmarks import wire
from tests.benchmarks.crowds import make_rooms
from tests.benchmarks.line import FreshLine
from tests.benchmarks.schedule import GIVES_UP_SECONDS, milliseconds_since

LISTENERS_A_ROOM = 10
HOOK_SECONDS = 2
PING_SECONDS = 20


class _Agent:
    def __init__(self, room, machine, name):
        self._machine, self.name = machine, name
        self._path = f"{room.relay_path}/participants/{room.standing(name, machine).id}"
        self.rules = wire.request(machine, "GET", room.relay_path)

    def wait(self, seconds):
        query = {"scope": "addressed", "limit": PAGE, "headers": [f"Prefer: wait={seconds}"]}
        return wire.request(self._machine, "GET", f"{self._path}/unread", **query)

    def check_in(self, attention, shown=()):
        body, headers = {"attention": attention, "shown": shown}, ["Connection: close"]
        return wire.request(self._machine, "POST", f"{self._path}/check-in", body, headers=headers)

    def ping(self, other, content):
        body = {"content": content, "to": [other.name], "idempotency_key": wire.UNIQUE}
        return wire.request(self._machine, "POST", f"{self._path}/post", body)


def _entries(body):
    return json.loads(body)["entries"] if body else []


class Agents:
    def __init__(self, relay, listeners):
        def furnish(room, machines):
            return [_Agent(room, machine, f"agent-{index}") for index, machine in enumerate(machines)]

        self._line = FreshLine(relay.port)
        self._rooms = make_rooms(
            relay, math.ceil(listeners / LISTENERS_A_ROOM), LISTENERS_A_ROOM + 1, furnish
        )
        self.listeners = [agent for _, *idle in self._rooms for agent in idle]

    @asynccontextmanager
    async def taking_part(self, schedule):
        """`hooks` and `heard` get the ms from when a hook or ping was due. A ping not heard is an error."""
        self._schedule, self._unheard, self.hooks, self.heard = schedule, {}, [], []
        for working, *idle in self._rooms:
            schedule.every(HOOK_SECONDS, self._hook, working.check_in("working"))
            schedule.every(PING_SECONDS, self._ping, working, cycle(idle))
        async with asyncio.TaskGroup() as tasks:
            # Their waits end at evenly spread times, and all are waiting when the run begins.
            gap = _WAIT_SECONDS / len(self.listeners)
            listening = [
                tasks.create_task(self._listen(agent, index * gap))
                for index, agent in enumerate(self.listeners)
            ]
            await asyncio.sleep(_WAIT_SECONDS)
            yield
            if self._unheard:
                await asyncio.sleep(GIVES_UP_SECONDS)
            schedule.errors.update("unheard" for _ in self._unheard)
            for task in listening:
                task.cancel()

    def _call(self, request, **options):
        return self._schedule.call(self._line, request, **options)

    async def _hook(self, due, request):
        await self._call(request)
        self.hooks.append(milliseconds_since(due))

    async def _ping(self, due, agent, others):
        content = f"{due} {wire.CONTENT}".strip()
        self._unheard[content] = due
        await self._call(agent.ping(next(others), content))

    async def _listen(self, agent, delay):
        await asyncio.sleep(delay)
        while True:
            body = await self._call(agent.rules) and await self._hold(agent)
            if not body:
                await asyncio.sleep(_HELD_BACK_SECONDS)
            elif entries := _entries(body):
                self._note_heard(entries)
                await self._wake(agent)

    async def _hold(self, agent):
        """As the client's `Calls.hold`, which asks again if the answer is empty and early."""
        until = time.monotonic() + _WAIT_SECONDS
        while True:
            seconds = math.ceil(max(0, until - time.monotonic()))
            body = await self._call(agent.wait(seconds), held_seconds=seconds)
            if not body or _entries(body) or time.monotonic() >= until:
                return body
            await asyncio.sleep(0.1)

    def _note_heard(self, entries):
        for entry in entries:
            if due := self._unheard.pop(entry["content"], None):
                self.heard.append(milliseconds_since(due))
            else:
                self._schedule.errors["heard twice"] += 1

    async def _wake(self, agent):
        """The waker fetches the ping and says that it was shown. The agent then stops at once."""
        await self._call(agent.rules)
        shown = [entry["entry_id"] for entry in _entries(await self._call(agent.check_in("working")))]
        await self._call(agent.check_in("working", shown))
        await self._call(agent.check_in("away"))
