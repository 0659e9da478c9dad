"""Whoever made a request, as work that takes several visits to the database sees them. It knows no HTTP.

Work that fits one transaction takes a `Db` instead.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from relay.server.platform.db.batches import Batches, Item, Serve
from relay.server.platform.db.pool import DEADLINE_SECONDS, Database
from relay.server.platform.db.sql import Db
from relay.server.platform.traffic import Traffic
from relay.server.platform.waiters import Waiters
from relay.server.settings import Settings
from relay.shared.errors import Refusal

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Worker:
    """What the requests of one process share."""

    settings: Settings
    database: Database
    traffic: Traffic
    waiters: Waiters
    batches: Batches


class Requester(ABC):
    worker: Worker
    credential = b""
    room_id: str | None = None
    # Who queues with whom for the database: the caller's tenant, or until that is known, its address.
    lane = ""
    # What a write that names no room in its path will contend for.
    lock: str | None = None
    # It waited on purpose, so its time says nothing of the relay's speed.
    held = False
    # Refuses a requester whose right has ended in a way that its reads cannot see.
    recheck: Callable[[Db], Awaitable[None]] | None = None
    _deadline: float | None = None

    @abstractmethod
    async def gone(self) -> None:
        """Return once they no longer wait for the answer."""

    def read(
        self, operation: Callable[Concatenate[Db, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        reading = self.worker.database.read(
            lambda db: operation(db, *args, **kwargs), lane=self.lane, deadline=self.deadline()
        )
        return self._rechecked(reading, self.recheck) if self.held and self.recheck else reading

    async def _rechecked(self, reading: Awaitable[T], recheck: Callable[[Db], Awaitable[None]]) -> T:
        """Afterwards, so that one who has waited is given nothing that was written after its right ended."""
        check = partial(self.worker.database.read, recheck, lane=self.lane, deadline=self.deadline())
        try:
            found = await reading
        except Refusal:
            await check()
            raise
        await check()
        return found

    def write_statement(
        self, operation: Callable[Concatenate[Db, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        return self.worker.database.write_statement(
            lambda db: operation(db, *args, **kwargs), lane=self.lane, deadline=self.deadline()
        )

    def write(
        self, operation: Callable[Concatenate[Db, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        return self.worker.database.write(
            lambda db: operation(db, *args, **kwargs),
            lane=self.lane,
            deadline=self.deadline(),
            lock=self.room_id or self.lock,
        )

    def read_together(self, serve: Serve[Item, T], item: Item) -> Awaitable[T]:
        """Along with whoever else of its lane is waiting to be served so."""
        reading = self._join(self.worker.database.read, serve, item, 1)
        return self._rechecked(reading, self.recheck) if self.held and self.recheck else reading

    def write_statement_together(self, serve: Serve[Item, T], item: Item, *, weight: int) -> Awaitable[T]:
        return self._join(self.worker.database.write_statement, serve, item, weight)

    def write_together(
        self, serve: Serve[Item, T], item: Item, *, weight: int, lock: str | None = None
    ) -> Awaitable[T]:
        """With `lock`, only along with those who contend for the same."""
        return self._join(self.worker.database.write, serve, item, weight, lock=lock)

    def _join(
        self,
        way: Callable[..., Awaitable[Any]],
        serve: Serve[Item, T],
        item: Item,
        weight: int,
        **lock: str | None,
    ) -> Awaitable[T]:
        deadline, kind = self.deadline(), (serve, self.lane, *lock.values())
        visit = partial(way, lane=self.lane, deadline=deadline, **lock)
        return self.worker.batches.join(kind, visit, serve, item, weight=weight, deadline=deadline)

    def deadline(self) -> float:
        """All of a request's visits to the database share one deadline, counted from the first."""
        if self._deadline is None:
            self._deadline = asyncio.get_running_loop().time() + DEADLINE_SECONDS
        return self._deadline

    def restart_deadline(self) -> None:
        self._deadline = None
