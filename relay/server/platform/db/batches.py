"""Requests of one kind that are waiting for the database anyway share one visit to it.

A batch takes members from when its first one arrives until it has a connection, and never waits for more.
It holds one lane's requests, so whatever befalls it befalls one tenant.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from relay.server.platform.db.pool import Work
from relay.server.platform.db.sql import Db
from relay.shared.errors import Code, Refusal

Item = TypeVar("Item")
T = TypeVar("T")

# Gives an outcome for each item, in order. A refusal is that item's alone, and it has changed nothing.
Serve = Callable[[Db, Sequence[Item]], Awaitable[Sequence[T | Refusal]]]
Visit = Callable[[Work[Any]], Awaitable[Any]]

# The event loop answers a whole batch before it does anything else. An ordinary request weighs 1.
MOST_WEIGHT = 16
# A batch has its first member's deadline, so it takes only those whose own is this near.
_SLACK_SECONDS = 0.5


@dataclass(slots=True)
class _Batch:
    serve: Serve[Any, Any]
    visit: Visit
    deadline: float
    weight: int = 0
    members: list[tuple[Any, asyncio.Future[Any]]] = field(default_factory=list)


class Batches:
    def __init__(self) -> None:
        self._open: dict[Hashable, _Batch] = {}
        self._running: set[asyncio.Task[None]] = set()

    def join(
        self, kind: Hashable, visit: Visit, serve: Serve[Item, T], item: Item, *, weight: int, deadline: float
    ) -> Awaitable[T]:
        """Those of one `kind` bring the same `serve`, and the same way to `visit` the database."""
        batch = self._open.get(kind)
        if (
            not batch
            or batch.weight + weight > MOST_WEIGHT
            or abs(deadline - batch.deadline) > _SLACK_SECONDS
        ):
            batch = self._open[kind] = _Batch(serve, visit, deadline)
            self._start(kind, batch)
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        batch.weight += weight
        batch.members.append((item, outcome))
        return outcome

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _start(self, kind: Hashable, batch: _Batch) -> None:
        task = asyncio.create_task(self._run(kind, batch))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def _shut(self, kind: Hashable, batch: _Batch) -> None:
        if self._open.get(kind) is batch:
            del self._open[kind]
        batch.members = [(item, outcome) for item, outcome in batch.members if not outcome.cancelled()]

    async def _run(self, kind: Hashable, batch: _Batch) -> None:
        served = False

        async def work(db: Db) -> Sequence[object]:
            nonlocal served
            self._shut(kind, batch)
            results = await batch.serve(db, [item for item, _ in batch.members]) if batch.members else ()
            served = True
            return results

        try:
            results = await batch.visit(work)
        except Exception as error:
            self._shut(kind, batch)
            outage = isinstance(error, Refusal) and error.code is Code.ROOMS_UNAVAILABLE
            # Once it is served the commit may have happened, so nobody may run again.
            if len(batch.members) > 1 and not (served or outage):
                for member in batch.members:
                    self._start(kind, _Batch(batch.serve, batch.visit, batch.deadline, members=[member]))
                return
            results = [error] * len(batch.members)
        for (_, outcome), result in zip(batch.members, results, strict=True):
            if outcome.cancelled():
                continue
            if isinstance(result, Exception):
                outcome.set_exception(result)
            else:
                outcome.set_result(result)


def judged(judge: Callable[..., T], *values: Any) -> T | Refusal:
    """One member's outcome."""
    try:
        return judge(*values)
    except Refusal as refusal:
        return refusal
