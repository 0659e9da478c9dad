"""Costly work, of which each lane does one piece at a time."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from relay.server.platform.db.gate import Gate

_PATIENCE_SECONDS = 2


@asynccontextmanager
async def _through(gate: Gate, lane: str) -> AsyncIterator[None]:
    await gate.enter(lane)
    try:
        yield
    finally:
        gate.leave(lane)


class Turns:
    def __init__(self, lanes_at_once: int) -> None:
        self._shared = Gate(lanes_at_once, _PATIENCE_SECONDS)
        self._own: dict[str, Gate] = {}

    @asynccontextmanager
    async def take(self, lane: str) -> AsyncIterator[None]:
        own = self._own.setdefault(lane, Gate(1, _PATIENCE_SECONDS))
        try:
            async with _through(own, lane), _through(self._shared, lane):
                yield
        finally:
            if own.unused and self._own.get(lane) is own:
                del self._own[lane]
