"""A worker's share of the jobs: looking for work that has fallen due, and doing pieces of it."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from functools import partial
from typing import TypeVar

from relay.server.platform.db.pool import FAILURES, Database
from relay.server.platform.db.sql import Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind, Piece
from relay.shared.errors import Refusal

T = TypeVar("T")

log = logging.getLogger(__name__)

# One tenant never has them all.
_AT_ONCE = 3
_AT_ONCE_FOR_A_TENANT = 2
_LOOK_SECONDS = 0.25
_REST_AFTER_FAILURE_SECONDS = 1
# No gateway waits for a piece, and unsealing a round of 255 long answers is one.
_PIECE_SECONDS = 30
_TENANTS_REMEMBERED = 1000
LANE = "jobs"


async def or_rest(call: Awaitable[T]) -> T | None:
    try:
        return await call
    except Exception as error:
        if not isinstance(error, Refusal):  # An outage is logged where it is met.
            log.exception("Housekeeping failed")
        await asyncio.sleep(_REST_AFTER_FAILURE_SECONDS)
        return None


def _behind(error: Exception) -> Exception:
    """The pool makes one 503 of all the database's failures. The operator needs to know which it was."""
    hidden = error.__context__
    return hidden if isinstance(error, Refusal) and isinstance(hidden, FAILURES) else error


async def keep_finding(database: Database, finder: Sql, interval: float) -> None:
    while True:
        await asyncio.sleep(interval)
        await or_rest(database.read(finder.run, lane=LANE))


class Runner:
    def __init__(self, database: Database, pieces: Mapping[Kind, Piece]) -> None:
        self._database = database
        self._pieces = pieces
        self._running = Counter[str]()
        self._served: list[str] = []
        self._freed = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._freed.clear()
                if self._running.total() < _AT_ONCE and (job := await self._lease()):
                    tenant = job.tenant_id or ""
                    self._served = [
                        *(each for each in self._served[-_TENANTS_REMEMBERED:] if each != tenant),
                        tenant,
                    ]
                    self._running[tenant] += 1
                    tasks.create_task(self._do(job, tenant))
                    continue
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS):
                        await self._freed.wait()

    async def _lease(self) -> Job | None:
        busy = [tenant for tenant, count in self._running.items() if count >= _AT_ONCE_FOR_A_TENANT]
        lease = partial(queue.lease, kinds=self._pieces, served=self._served, busy=busy)
        return await or_rest(self._database.read(lease, lane=LANE))

    async def _do(self, job: Job, tenant: str) -> None:
        loop = asyncio.get_running_loop()
        began, piece = loop.time(), partial(queue.do_piece, job=job, piece=self._pieces[Kind(job.kind)])
        try:
            await self._database.write(piece, lane=LANE, deadline=began + _PIECE_SECONDS)
        except Exception as error:
            fault = _behind(error)
            cause = fault.code if isinstance(fault, Refusal) else type(fault).__name__
            facts = {"job": job.kind, "subject": job.subject, "sqlstate": getattr(fault, "sqlstate", None)}
            log.warning("A job failed", exc_info=fault, extra={"facts": facts})
            await or_rest(self._database.read(partial(queue.back_off, job=job, error=cause), lane=LANE))
        finally:
            self._running -= Counter([tenant])
            self._freed.set()
            # That is when the job's rest ends.
            loop.call_later(loop.time() - began, self._freed.set)
