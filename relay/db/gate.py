"""Admission to a scarce thing: fair between lanes, and quick to refuse when a queue stops moving."""

import asyncio
import time
from collections import deque

from relay.errors import Code, Refusal

PATIENCE_SECONDS = 0.5
LANE_LENGTH = 512
# So few are no overload, only a pause of the disk or the machine, and are served as soon as it ends.
SHORT_LANE = 16


def _overloaded() -> Refusal:
    return Refusal(Code.ROOMS_UNAVAILABLE, "The relay is overloaded. Try again.", retry_after=1)


class Gate:
    """A semaphore whose lanes take turns, so that one tenant's backlog delays only that tenant."""

    def __init__(self, slots: int, patience: float = PATIENCE_SECONDS) -> None:
        """A long lane whose oldest has waited `patience` takes nobody new. Nobody waits thrice as long."""
        self._patience = patience
        self._slots = self._free = slots
        self._lanes: dict[str, deque[tuple[float, asyncio.Future[None]]]] = {}

    @property
    def unused(self) -> bool:
        return self._free == self._slots

    def check(self, lane: str) -> None:
        queue = self._lanes.get(lane)
        if not queue or len(queue) < SHORT_LANE:
            return
        if len(queue) >= LANE_LENGTH or time.monotonic() - queue[0][0] > self._patience:
            raise _overloaded()

    async def enter(self, lane: str) -> None:
        if self._free:
            self._free -= 1
            return
        self.check(lane)
        now, turn = time.monotonic(), asyncio.get_running_loop().create_future()
        self._lanes.setdefault(lane, deque()).append((now, turn))
        try:
            await turn
        except asyncio.CancelledError:
            if turn.done() and not turn.cancelled():
                self.leave()
            raise
        if time.monotonic() - now > 3 * self._patience:
            # Too little of its time is left, and work that is cut off half way is wasted.
            self.leave()
            raise _overloaded()

    def leave(self) -> None:
        while self._lanes:
            lane = next(iter(self._lanes))
            queue = self._lanes.pop(lane)
            _, turn = queue.popleft()
            if queue:
                self._lanes[lane] = queue
            if not turn.done():
                turn.set_result(None)
                return
        self._free += 1
