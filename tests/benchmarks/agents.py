"""Connected agents, calling as `relay/agents/listener.py` and `hook_events.py` do.

Each has a machine of its own. A room has ten that are idle and so hold a wait, and one more that works.
That one has a hook that asks the relay every 2 s, as at a stop,
and every 20 s pings the next of the ten.
"""

import asyncio
import json
import math
import time
from contextlib import asynccontextmanager
from itertools import cycle

from relay.agents.listener import _HELD_BACK_SECONDS, _HOLD_SECONDS, _REPEAT_SECONDS
from tests.benchmarks import wire
from tests.benchmarks.line import FreshLine
from tests.benchmarks.schedule import GIVES_UP_SECONDS, milliseconds_since

LISTENERS_A_ROOM = 10
HOOK_SECONDS = 2
PING_SECONDS = 20


class _Agent:
    def __init__(self, room, machine, name):
        self._machine, self.name = machine, name
        self._path = f"{room.relay_path}/participants/{room.standing(name, machine).id}"

    def news(self, known, seconds):
        query = {"known": known, "headers": [f"Prefer: wait={seconds}"]}
        return wire.request(self._machine, "GET", f"{self._path}/news", **query)

    def read(self, entry_ids):
        return wire.request(self._machine, "POST", f"{self._path}/read", {"entry_ids": entry_ids})

    def check_in(self, attention):
        body, headers = {"attention": attention}, ["Connection: close"]
        return wire.request(self._machine, "POST", f"{self._path}/check-in", body, headers=headers)

    def ping(self, other, content):
        body = {"content": content, "to": [other.name], "idempotency_key": wire.UNIQUE}
        return wire.request(self._machine, "POST", f"{self._path}/post", body)


class Agents:
    def __init__(self, crowd, listeners):
        def furnish(room, machines):
            return [_Agent(room, machine, f"agent-{index}") for index, machine in enumerate(machines)]

        self._line = FreshLine(crowd.port)
        self._rooms = crowd.make_rooms(math.ceil(listeners / LISTENERS_A_ROOM), LISTENERS_A_ROOM + 1, furnish)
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
            gap = _HOLD_SECONDS / len(self.listeners)
            listening = [
                tasks.create_task(self._listen(agent, index * gap))
                for index, agent in enumerate(self.listeners)
            ]
            await asyncio.sleep(_HOLD_SECONDS)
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
        tag, told_at = "", 0
        while True:
            if time.monotonic() - told_at >= _REPEAT_SECONDS:
                told_at = time.monotonic()
                await self._call(agent.check_in("listening"))
            seconds = _HOLD_SECONDS if tag else 0
            if not (body := await self._call(agent.news(tag, seconds), held_seconds=seconds)):
                await asyncio.sleep(_HELD_BACK_SECONDS)
                continue
            news = json.loads(body)
            tag = news["tag"]
            if entries := news.get("unread", {}).get("entries"):
                self._note_heard(entries)
                await self._wake(agent, entries)

    def _note_heard(self, entries):
        for entry in entries:
            if due := self._unheard.pop(entry["content"], None):
                self.heard.append(milliseconds_since(due))
            else:
                self._schedule.errors["heard twice"] += 1

    async def _wake(self, agent, entries):
        """The ping is shown, and the agent then stops at once."""
        await self._call(agent.read([entry["entry_id"] for entry in entries]))
        for attention in ("working", "away", "listening"):
            await self._call(agent.check_in(attention))
