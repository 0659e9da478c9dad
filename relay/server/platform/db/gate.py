"""Admission to a scarce thing: fair between lanes, and quick to refuse when a queue stops moving."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from relay.server.platform.rate_limit import forget_if_full
from relay.shared.errors import Code, Refusal

PATIENCE_SECONDS = 0.5
LANE_LENGTH = 512
# So few are no overload, only a pause of the disk or the machine, and are served as soon as it ends.
SHORT_LANE = 16
# While a lane is being refused, far more arrive than leave. Each that is let in then waits several times as
# long as the oldest has, so the lane keeps only this share of its patience, until refusals have ceased.
# Being empty for a moment does not end that, or the lane would take in a burst that it cannot serve. A rest
# does, or bursts that it can serve would keep it impatient for ever.
_PATIENCE_IN_OVERLOAD = 0.25
_OVERLOAD_ENDS_SECONDS = 1
_REST_SECONDS = 0.25


@dataclass(slots=True)
class _Overload:
    until: float
    emptied_at: float = 0


def _overloaded() -> Refusal:
    return Refusal(Code.ROOMS_UNAVAILABLE, "The relay is overloaded. Try again.", retry_after=1)


def owner_of(lane: str) -> str:
    return lane.partition(" ")[0]


def _count(counts: dict[str, int], lane: str, change: int) -> None:
    if count := counts.pop(owner := owner_of(lane), 0) + change:
        counts[owner] = count


class Gate:
    """A semaphore whose lanes take turns, so that one tenant's backlog delays only that tenant.

    Lanes whose names share a first word have one owner. No owner takes a slot while it holds twice as many as
    are free, so slow work always leaves some to others.
    """

    def __init__(self, slots: int, patience: float = PATIENCE_SECONDS, most_each: int = 0) -> None:
        """A long lane whose oldest has waited `patience` takes nobody new.

        A turn that comes after thrice as long is refused, or in a long lane after half as long again.
        """
        self._patience = patience
        self._free, self._most_each = slots, most_each or slots
        self._held: dict[str, int] = {}
        # How many of each owner wait.
        self._queued: dict[str, int] = {}
        self._overloads: dict[str, _Overload] = {}
        self._lanes: dict[str, deque[tuple[float, asyncio.Future[None]]]] = {}

    @property
    def unused(self) -> bool:
        return not self._held

    def is_clear(self, lane: str) -> bool:
        """Whether a newcomer would wait for nothing but other lanes' turns."""
        owner = owner_of(lane)
        # Another of the owner's lanes would go first, and may take the last slot that the owner is allowed.
        return owner not in self._queued and self._held.get(owner, 0) < max(2, 2 * self._free)

    @property
    def overdrawn(self) -> int:
        """How many more hold a slot than there are slots, since lenders have come back."""
        return max(0, -self._free)

    def check(self, lane: str) -> None:
        queue = self._lanes.get(lane)
        if not queue or len(queue) < SHORT_LANE:
            return
        now, overload = time.monotonic(), self._overloads.get(lane)
        share = _PATIENCE_IN_OVERLOAD if overload and now < overload.until else 1
        if len(queue) >= LANE_LENGTH or now - queue[0][0] > share * self._patience:
            forget_if_full(self._overloads)
            self._overloads[lane] = _Overload(now + _OVERLOAD_ENDS_SECONDS)
            raise _overloaded()

    async def enter(self, lane: str, waited: float = 0) -> None:
        """What one has `waited` elsewhere counts against its patience."""
        if self._may_take(lane):
            self._take(lane)
            return
        self.check(lane)
        now, turn = time.monotonic(), asyncio.get_running_loop().create_future()
        overload = self._overloads.get(lane)
        if overload and lane not in self._lanes and now - overload.emptied_at > _REST_SECONDS:
            del self._overloads[lane]
        self._lanes.setdefault(lane, deque()).append((now - waited, turn))
        _count(self._queued, lane, 1)
        try:
            await turn
        except asyncio.CancelledError:
            if turn.done() and not turn.cancelled():
                self.leave(lane)
            raise
        is_long = len(self._lanes.get(lane, ())) >= SHORT_LANE
        if time.monotonic() - now + waited > (1.5 if is_long else 3) * self._patience:
            # Too little of its time is left, and work that is cut off half way is wasted.
            self.leave(lane)
            raise _overloaded()

    def leave(self, lane: str) -> None:
        _count(self._held, lane, -1)
        self._pass_on()

    @contextmanager
    def lending(self) -> Iterator[None]:
        """A holder lets another use its slot. It still counts among its owner's."""
        self._pass_on()
        try:
            yield
        finally:
            self._free -= 1

    def _pass_on(self) -> None:
        self._free += 1
        while self._free > 0 and (chosen := next(filter(self._may_take, self._lanes), None)) is not None:
            queue = self._lanes.pop(chosen)
            _, turn = queue.popleft()
            _count(self._queued, chosen, -1)
            if queue:
                self._lanes[chosen] = queue
            elif overload := self._overloads.get(chosen):
                overload.emptied_at = time.monotonic()
            if not turn.done():
                self._take(chosen)
                turn.set_result(None)

    def _may_take(self, lane: str) -> bool:
        return self._held.get(owner_of(lane), 0) < min(2 * self._free, self._most_each)

    def _take(self, lane: str) -> None:
        self._free -= 1
        _count(self._held, lane, 1)
