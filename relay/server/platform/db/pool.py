"""A worker's connections, and the one wrapper that every read and transaction goes through."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar
from weakref import WeakSet

import asyncpg
import orjson

from relay.server.platform.db import forks, hints
from relay.server.platform.db.address import connect
from relay.server.platform.db.gate import Gate
from relay.server.platform.db.pooler import Pooler
from relay.server.platform.db.sql import Db
from relay.server.platform.db.sql_mistakes import SqlMistake, is_mistake
from relay.server.platform.rate_limit import LogAllowance
from relay.shared.errors import Code, Refusal

T = TypeVar("T")
Work = Callable[[Db], Awaitable[T]]

log = logging.getLogger(__name__)

# A gateway gives up after 5 s, so it must hear of a failure before then.
DEADLINE_SECONDS = 4.0

# Of a tenant's writers, one holds a room's or tenant's lock and one waits for it. More would only take
# others' connections. The third place is another tenant's.
_WRITERS_PER_LOCK, _WRITERS_OF_A_TENANT = 3, 2

# The idle timeout frees the locks of a relay process that froze in the middle of a transaction.
_TIMEOUTS = "SET {0} lock_timeout = '3s'; SET {0} idle_in_transaction_session_timeout = '10s'"
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
# For a write that is one statement, and so begins no transaction.
_ISOLATION = "SET default_transaction_isolation = 'read committed'"
_BEGIN_POOLED = f"{_BEGIN}; {_TIMEOUTS.format('LOCAL')}"

# Every statement is a walk along an index. Plan it once, and as that walk even while its table is small.
_PLANNING = (
    "SET plan_cache_mode = force_generic_plan; SET jit = off;"
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off"
)

# The loser of such a race runs again, and then sees the winner's rows.
_RACES = (asyncpg.DeadlockDetectedError, asyncpg.UniqueViolationError)
_ATTEMPTS = 4

# A NAT or a failover can end a connection without a word, so one that has rested must answer before use.
_TRUSTED_SECONDS = 2.0
_CHECK_SECONDS = 0.5

FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)


async def open_connection(url: str, *, cache_statements: bool = False) -> Db:
    """A connection on which ids are strings and JSON is decoded, as operations expect."""
    db = await connect(url, statement_cache_size=500 if cache_statements else 0)
    try:
        await db.set_type_codec("uuid", schema="pg_catalog", encoder=str, decoder=str)
        await db.set_type_codec(
            "json", schema="pg_catalog", encoder=orjson.dumps, decoder=orjson.loads, format="binary"
        )
        if cache_statements:
            await db.own_session()
            await db.execute(f"{_PLANNING}; {_ISOLATION}; {_TIMEOUTS.format('SESSION')}")
    except BaseException:
        db.terminate()
        raise
    return db


class Database:
    def __init__(self, url: str, size: int) -> None:
        self._url = url
        self._gate = Gate(size)
        self._locks: dict[str, Gate] = {}
        self._idle: list[tuple[Db, float]] = []
        # Those that were opened since the last `reconnect`.
        self._current = WeakSet[Db]()
        self._closing: set[asyncio.Task[None]] = set()
        self._pooler = Pooler(url)
        self._pooled = False
        self._failure_lines = LogAllowance()

    async def read(
        self, work: Work[T], *, lane: str = "", deadline: float | None = None, waited: float = 0
    ) -> T:
        """Run statements outside a transaction. A failing database is a 503, and wrong SQL a `SqlMistake`."""
        return await self._in_time(self._run(work, lane, waited), deadline)

    async def write(
        self,
        work: Work[T],
        *,
        lane: str = "",
        deadline: float | None = None,
        waited: float = 0,
        lock: str | None = None,
    ) -> T:
        """Run a transaction, and return once it has committed. `lock` names what it will contend for."""

        def transaction(db: Db) -> Awaitable[T]:
            return _transact(db, work, pooled=self._pooled)

        if lock is None:
            return await self.read(transaction, lane=lane, deadline=deadline, waited=waited)
        return await self._in_time(self._run_in_turn(transaction, lane, lock, waited), deadline)

    async def write_statement(self, work: Work[T], *, lane: str, deadline: float, waited: float = 0) -> T:
        """Run a write of one statement, which draws no id and gives no hint, and so needs no transaction.

        Behind a pooler it has one all the same, since only that can carry our settings.
        """

        def statement(db: Db) -> Awaitable[T]:
            return _transact(db, work, pooled=True) if self._pooled else work(db)

        return await self.read(statement, lane=lane, deadline=deadline, waited=waited)

    def is_clear(self, lane: str) -> bool:
        """Whether the lane has no backlog."""
        return self._gate.is_clear(lane)

    def is_contended(self, lock: str) -> bool:
        """Whether a writer of this worker holds the lock, or is about to."""
        return lock in self._locks

    def check_queues(self, lane: str, lock: str | None) -> None:
        """Refuse now what would be refused on reaching the database, before any work is spent on it."""
        self._gate.check(lane)
        if lock in self._locks:
            self._locks[lock].check(lane)

    def reconnect(self) -> None:
        """Close every connection, each once it is idle."""
        self._current.clear()
        self._discard_idle()

    async def close(self) -> None:
        self._discard_idle()
        await asyncio.gather(*self._closing)

    async def _in_time(self, running: Awaitable[T], deadline: float | None) -> T:
        try:
            async with asyncio.timeout_at(deadline or asyncio.get_running_loop().time() + DEADLINE_SECONDS):
                return await running
        except FAILURES as error:
            if self._failure_lines.take():
                # The error's own text may quote a row.
                facts = {"error": type(error).__name__, "sqlstate": getattr(error, "sqlstate", None)}
                log.warning("The database failed", extra={"facts": facts})
            message = "The relay's database is unavailable. Try again."
            raise Refusal(Code.ROOMS_UNAVAILABLE, message, retry_after=1) from None

    async def _run_in_turn(self, work: Work[T], lane: str, lock: str, waited: float) -> T:
        if not (gate := self._locks.get(lock)):
            gate = self._locks[lock] = Gate(_WRITERS_PER_LOCK, most_each=_WRITERS_OF_A_TENANT)

        since = time.monotonic() - waited
        try:
            while True:
                await gate.enter(lane, time.monotonic() - since)
                try:
                    # A tenant that is short of connections keeps no other from the lock meanwhile.
                    with contextlib.nullcontext() if self.is_clear(lane) else gate.lending():
                        await self._gate.enter(lane, time.monotonic() - since)
                    if gate.overdrawn <= _WRITERS_OF_A_TENANT:
                        return await self._use_turn(work, lane)
                    # Or many tenants' lenders could give every connection to one lock.
                    self._gate.leave(lane)
                finally:
                    gate.leave(lane)
        finally:
            if gate.unused and self._locks.get(lock) is gate:
                del self._locks[lock]

    async def _run(self, work: Work[T], lane: str, waited: float) -> T:
        await self._gate.enter(lane, waited)
        return await self._use_turn(work, lane)

    async def _use_turn(self, work: Work[T], lane: str) -> T:
        try:
            db = await self._take_idle() or await self._open()
            try:
                result = await work(db)
            except Refusal:
                self._put_back(db)
                raise
            except BaseException as error:
                self._discard(db)
                if is_mistake(error, db):
                    raise SqlMistake(error) from None
                if isinstance(error, asyncpg.ReadOnlySQLTransactionError):
                    # The others would stay read-only, or on a demoted server, after writes work again.
                    self._discard_idle()
                raise
            self._put_back(db)
            return result
        finally:
            self._gate.leave(lane)

    def _put_back(self, db: Db) -> None:
        if db in self._current:
            self._idle.append((db, time.monotonic()))
        else:
            self._discard(db)

    async def _take_idle(self) -> Db | None:
        while self._idle:
            db, since = self._idle.pop()
            if not db.is_closed() and (
                time.monotonic() - since < _TRUSTED_SECONDS or await self._answers(db)
            ):
                return db
        return None

    async def _answers(self, db: Db) -> bool:
        try:
            await db.execute("SELECT", timeout=_CHECK_SECONDS)
        except BaseException as error:
            self._discard(db)
            if not isinstance(error, FAILURES):
                raise
            # The others have rested longer, and asking each in turn would outlast the request.
            self._discard_idle()
            return False
        return True

    async def _open(self) -> Db:
        # In transaction mode the next transaction may reach another backend, which knows neither our
        # prepared statements nor our settings.
        self._pooled = await self._pooler.shares_backends()
        db = await open_connection(self._url, cache_statements=not self._pooled)
        self._current.add(db)
        return db

    def _discard_idle(self) -> None:
        while self._idle:
            self._discard(self._idle.pop()[0])

    def _discard(self, db: Db) -> None:
        task = asyncio.create_task(_close(db))
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)


async def _transact(db: Db, work: Work[T], *, pooled: bool) -> T:
    attempts = 0
    while True:
        await forks.begin(db, _BEGIN_POOLED if pooled else _BEGIN, own_session=not pooled)
        noted = hints.collect()
        try:
            result = await work(db)
            await db.execute("COMMIT" + hints.as_statements(noted))
            return result
        except (Refusal, *_RACES) as error:
            await db.execute("ROLLBACK")
            attempts += 1
            if isinstance(error, Refusal) or attempts == _ATTEMPTS:
                raise


async def _close(db: Db) -> None:
    """Closing, unlike terminating, lets a cancel request reach a statement that still waits for a lock."""
    try:
        with contextlib.suppress(*FAILURES):
            async with asyncio.timeout(1):
                await db.close()
    finally:
        db.terminate()
