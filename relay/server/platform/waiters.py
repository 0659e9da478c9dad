"""The requests of one worker that wait for a room to change. A waiter holds no database connection."""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from relay.server.platform.db.hints import EVERY


class Waiter:
    def __init__(self) -> None:
        self.ended = False
        self._topics: set[str] = set()
        self._event = asyncio.Event()

    def wake(self, topic: str) -> None:
        self._topics.add(topic)
        self._event.set()

    def end(self) -> None:
        self.ended = True
        self._event.set()

    async def woken(self, seconds: float) -> set[str]:
        """The topics that were hinted since the last call, or none if the time ran out."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()
        self._event.clear()
        topics, self._topics = self._topics, set()
        return topics


class Waiters:
    def __init__(self) -> None:
        self.rooms: dict[str, dict[str, set[Waiter]]] = {}
        self.arrived = asyncio.Event()
        self._closed = False

    @contextmanager
    def waiting(self, room_id: str, topics: Collection[str]) -> Iterator[Waiter]:
        waiter, room = Waiter(), self.rooms.setdefault(room_id, {})
        for topic in (EVERY, *topics):
            room.setdefault(topic, set()).add(waiter)
        self.arrived.set()
        if self._closed:
            waiter.end()
        try:
            yield waiter
        finally:
            for topic in (EVERY, *topics):
                room[topic].discard(waiter)
                if not room[topic]:
                    del room[topic]
            if not room:
                del self.rooms[room_id]

    def wake(self, room_id: str, topics: Collection[str]) -> None:
        for room in self.rooms.values() if room_id == EVERY else [self.rooms.get(room_id, {})]:
            for topic in topics:
                for waiter in room.get(topic, ()):
                    waiter.wake(topic)

    def close(self) -> None:
        """Let everyone go, so that a shutdown waits for nobody."""
        if not self._closed:
            self._closed = True
            for room in self.rooms.values():
                for waiter in room[EVERY]:
                    waiter.end()
