"""Requests of one kind that are waiting for the database anyway share one visit to it.

A batch takes members from when its first one arrives until it has a connection. One that is not full lets
the batch before it finish first, if that takes only a moment, so a busy relay makes fewer visits.
Light requests of any lanes share one, which has a turn of its own, and is given up if it is slow or fails.
Each lane then has a batch of its own, and whatever befalls that befalls one tenant.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import Any, NamedTuple, TypeVar

import asyncpg

from relay.server.platform.db.sql import Db
from relay.server.platform.rate_limit import forget_if_full
from relay.shared.errors import Code, Refusal

Item = TypeVar("Item")
T = TypeVar("T")


class Sent(Enum):
    # The outcome of one that is too costly to serve beside other lanes. It has changed nothing.
    BACK = "back"


# Gives an outcome for each item, in order. A refusal is that item's alone, and it has changed nothing.
Serve = Callable[[Db, Sequence[Item]], Awaitable[Sequence[T | Refusal | Sent]]]

# The event loop answers a whole batch before it does anything else. An ordinary request weighs 1.
MOST_WEIGHT = 16
MOST_SHARED_WEIGHT = 2
# A batch has its first member's deadline, so it takes only those whose own is this near.
_SLACK_SECONDS = 0.5
# A batch is slow once so many short timers have rung in turn. One long timer would take a busy event loop for
# a slow database.
_TICKS, _TICK_SECONDS = 16, 0.004
_MOST_HELD_SECONDS = 0.004
# A lane whose own batch was slow or failed shares none for so long.
_APART_SECONDS = 10


class Kind(NamedTuple):
    # One of the database's ways to run work.
    visit: Callable[..., Awaitable[Any]]
    serve: Serve[Any, Any]
    # Serves a batch of several lanes. Without it, they share none.
    across: Serve[Any, Any] | None = None
    lock: str | None = None


@dataclass(slots=True)
class _Member:
    item: Any
    lane: str
    weight: int
    deadline: float
    since: float
    outcome: asyncio.Future[Any]


@dataclass(slots=True)
class _Batch:
    kind: Kind
    # None if it takes any.
    lane: str | None
    deadline: float
    weight: int = 0
    members: list[_Member] = field(default_factory=list)
    # It has several lanes, or has not gone in its one lane's turn.
    shared: bool = False
    is_shut: bool = False
    served: bool = False

    @property
    def is_mixed(self) -> bool:
        return len({member.lane for member in self.members}) > 1


class _Watch:
    def __init__(self, when_slow: Callable[[], object]) -> None:
        self._when_slow = when_slow
        self._tick(_TICKS)

    def _tick(self, left: int) -> None:
        if left:
            self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick, left - 1)
        else:
            self._when_slow()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()


class Batches:
    def __init__(self, is_clear: Callable[[str], bool]) -> None:
        """`is_clear` says whether a lane has no backlog."""
        self._is_clear = is_clear
        self._open: dict[tuple[Kind, str | None], _Batch] = {}
        self._running: set[asyncio.Task[None]] = set()
        # Of batches that take any lane: the last of each kind to start, and the one that is held behind it.
        self._ahead: dict[Kind, _Batch] = {}
        self._held: dict[Kind, tuple[_Batch, asyncio.TimerHandle]] = {}
        self._apart_until: dict[str, float] = {}
        # The weight that each lane has waiting among others. Past one batch's, it queues by itself.
        self._sharing: dict[str, int] = {}

    def join(
        self, kind: Kind, item: Any, *, lane: str, weight: int, deadline: float, since: float
    ) -> Awaitable[Any]:
        """`since` is when it first joined a batch, so that one who comes again has no new patience."""
        member = _Member(item, lane, weight, deadline, since, asyncio.get_running_loop().create_future())
        sharing = self._sharing.get(lane, 0) + weight
        is_light = weight <= MOST_SHARED_WEIGHT and sharing <= MOST_WEIGHT
        if kind.across and is_light and self._apart_until.get(lane, 0) <= time.monotonic():
            self._sharing[lane] = sharing
            self._seat(kind, None, member)
        else:
            self._seat(kind, lane, member)
        return member.outcome

    async def close(self) -> None:
        for _, timer in self._held.values():
            timer.cancel()
        self._held.clear()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _set_apart(self, lane: str) -> None:
        forget_if_full(self._apart_until)
        self._apart_until[lane] = time.monotonic() + _APART_SECONDS

    def _seat(self, kind: Kind, lane: str | None, member: _Member) -> None:
        batch = self._open.get((kind, lane))
        if (
            not batch
            or batch.weight + member.weight > MOST_WEIGHT
            or abs(member.deadline - batch.deadline) > _SLACK_SECONDS
        ):
            batch = self._open[kind, lane] = _Batch(kind, lane, member.deadline)
            if lane is None and kind in self._ahead:
                self._release(kind)
                timer = asyncio.get_running_loop().call_later(_MOST_HELD_SECONDS, self._release, kind)
                self._held[kind] = batch, timer
            else:
                self._start(batch)
        batch.weight += member.weight
        batch.members.append(member)
        if lane is None and batch.weight == MOST_WEIGHT:
            self._release(kind)

    def _release(self, kind: Kind) -> None:
        if held := self._held.pop(kind, None):
            held[1].cancel()
            self._start(held[0])

    def _send_back(self, batch: _Batch) -> None:
        for member in batch.members:
            self._seat(batch.kind, member.lane, member)
        batch.members = []

    def _start(self, batch: _Batch) -> None:
        if batch.lane is None:
            self._ahead[batch.kind] = batch
        task = asyncio.create_task(self._run(batch))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def _shut(self, batch: _Batch) -> None:
        if self._open.get((batch.kind, batch.lane)) is batch:
            del self._open[batch.kind, batch.lane]
        if batch.lane is None and not batch.is_shut:
            for member in batch.members:
                if left := self._sharing.pop(member.lane) - member.weight:
                    self._sharing[member.lane] = left
        batch.is_shut, batch.shared = True, batch.shared or batch.is_mixed
        batch.members = [member for member in batch.members if not member.outcome.cancelled()]

    async def _run(self, batch: _Batch) -> None:
        kind, lane = batch.kind, batch.members[0].lane
        if batch.lane is None and (batch.is_mixed or not self._is_clear(lane)):
            batch.shared, lane = True, f"batch-{id(batch)}"
        lock = {"lock": kind.lock} if kind.lock else {}
        waited = time.monotonic() - batch.members[0].since
        try:
            results = await kind.visit(
                partial(self._serve, batch), lane=lane, deadline=batch.deadline, waited=waited, **lock
            )
        except Exception as error:
            self._shut(batch)
            # Once it is served the commit may have happened, so nobody may run again.
            if not batch.served:
                self._run_again(batch, error)
            results = [error] * len(batch.members)
        if self._ahead.get(kind) is batch:
            del self._ahead[kind]
            self._release(kind)
        for member, result in zip(batch.members, results, strict=True):
            if member.outcome.cancelled():
                continue
            if result is Sent.BACK:
                self._seat(kind, member.lane, member)
            elif isinstance(result, Exception):
                member.outcome.set_exception(result)
            else:
                member.outcome.set_result(result)

    def _run_again(self, batch: _Batch, error: Exception) -> None:
        """Take from a failed batch those who may not have caused the failure."""
        if batch.shared:
            self._send_back(batch)
        elif isinstance(error, Refusal) and error.code is Code.ROOMS_UNAVAILABLE:
            return
        elif len(batch.members) > 1:
            for member in batch.members:
                self._start(_Batch(batch.kind, member.lane, member.deadline, members=[member]))
            batch.members = []
        elif batch.members and not isinstance(error, Refusal):
            self._set_apart(batch.members[0].lane)

    async def _serve(self, batch: _Batch, db: Db) -> Sequence[object]:
        self._shut(batch)
        kind, items = batch.kind, [member.item for member in batch.members]
        if not items:
            return ()
        if not kind.across:
            results = await kind.serve(db, items)
        elif batch.shared:
            results = await self._unless_slow(batch, db, kind.across(db, items))
        else:
            with _Watch(lambda: self._set_apart(batch.members[0].lane)):
                results = await kind.serve(db, items)
        batch.served = True
        return results

    async def _unless_slow(self, batch: _Batch, db: Db, serving: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(None) as limit:
                with _Watch(lambda: limit.reschedule(0)):
                    return await serving
        except TimeoutError:
            self._send_back(batch)
        # The connection is fit for use once it answers again. A refusal rolls back, and keeps it.
        with suppress(asyncpg.InFailedSQLTransactionError):
            await db.execute("SELECT")
        raise Refusal(Code.ROOMS_UNAVAILABLE, "The batch was given up.")


def judged(judge: Callable[..., T], *values: Any) -> T | Refusal:
    """One member's outcome."""
    try:
        return judge(*values)
    except Refusal as refusal:
        return refusal
