"""Whoever made a request, as work that takes several visits to the database sees them. It knows no HTTP.

Work that fits one transaction takes a `Db` instead.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from relay.server.platform.db.batches import Batches, Item, Kind, Serve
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
    _since: float | None = None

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

    def read_together(self, serve: Serve[Item, T], item: Item, *, light: bool = True) -> Awaitable[T]:
        """Along with whoever else is waiting to be served so. Unless its cost is small and bounded, and so
        `light`, they are those of its own lane. So are those of a crowd that one entry wakes.
        """
        across = serve if light and not self.held else None
        reading = self._join(Kind(self.worker.database.read, serve, across), item, 1)
        return self._rechecked(reading, self.recheck) if self.held and self.recheck else reading

    def write_statement_together(self, serve: Serve[Item, T], item: Item, *, weight: int) -> Awaitable[T]:
        """It must be safe to repeat."""
        return self._join(Kind(self.worker.database.write_statement, serve, serve), item, weight)

    def write_together(
        self,
        serve: Serve[Item, T],
        item: Item,
        *,
        weight: int,
        across: Serve[Item, T] | None = None,
        lock: str | None = None,
    ) -> Awaitable[T]:
        """With `across`, along with other lanes. With `lock`, only with those who contend for the same."""
        return self._join(Kind(self.worker.database.write, serve, across, lock), item, weight)

    def _join(self, kind: Kind, item: object, weight: int) -> Awaitable[Any]:
        self._since = self._since or time.monotonic()
        return self.worker.batches.join(
            kind, item, lane=self.lane, weight=weight, deadline=self.deadline(), since=self._since
        )

    def deadline(self) -> float:
        """All of a request's visits to the database share one deadline, counted from the first."""
        if self._deadline is None:
            self._deadline = asyncio.get_running_loop().time() + DEADLINE_SECONDS
        return self._deadline

    def restart_deadline(self) -> None:
        self._deadline = self._since = None
