"""Looking after the private Postgres's disk: the size of its log, and freeing space."""

import asyncio
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relay.server.operator.postgres.vacuum import Vacuum
from relay.server.platform.db.address import connect
from relay.server.platform.db.disk import MIB, Disk, Use

log = logging.getLogger(__name__)

_LOOK_SECONDS = 1
_REST_AFTER_FAILURE_SECONDS = 5
_LEAST_WAL_MIB = 32
_USUAL_WAL_MIB = 1024
_WAL_MIB = "SELECT setting::int FROM pg_settings WHERE name = 'max_wal_size'"


def _wal_mib(free: int) -> int:
    """At most a quarter of what is free, in steps, so that it seldom changes."""
    return min(_USUAL_WAL_MIB, 1 << (max(_LEAST_WAL_MIB, free // 4 // MIB).bit_length() - 1))


class _Watch:
    def __init__(self, url: str, data_dir: Path, largest_file: int) -> None:
        self._url = url
        self._disk = Disk(data_dir)
        self._largest_file = largest_file
        self._vacuum = Vacuum(self._disk)
        self._wal_mib: int | None = None
        self._refused: Use | None = None
        self._failure: str | None = None

    async def run(self) -> None:
        await asyncio.gather(self._keep_watching(), self._keep_freeing())

    async def _keep_watching(self) -> None:
        while True:
            with self._logging_failure():
                self._report()
                await self._fit_wal()
            await asyncio.sleep(_LOOK_SECONDS)

    async def _keep_freeing(self) -> None:
        while True:
            began, rest = time.monotonic(), _REST_AFTER_FAILURE_SECONDS
            with self._logging_failure():
                await self._free_space()
                rest = _LOOK_SECONDS
            await asyncio.sleep(rest + time.monotonic() - began)

    @contextmanager
    def _logging_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._failure != (name := type(error).__name__):
                self._failure = name
                facts = {"facts": {"sqlstate": getattr(error, "sqlstate", None)}}
                log.warning("Freeing disk space failed, and will be tried again", exc_info=error, extra=facts)

    def _report(self) -> None:
        if (refused := self._disk.refused()) is self._refused:
            return
        self._refused, facts = refused, {"facts": {"free_bytes": self._disk.free}}
        if refused:
            message = "The disk is nearly full, so the relay refuses %s. Run `relay doctor`."
            log.warning(message, refused.value, extra=facts)
        else:
            log.info("The disk has room again", extra=facts)

    async def _fit_wal(self) -> None:
        """Left alone, the write-ahead log grows to a gigabyte, whatever room there is."""
        if (wanted := _wal_mib(self._disk.free)) == self._wal_mib:
            return
        change = "RESET max_wal_size" if wanted == _USUAL_WAL_MIB else f"SET max_wal_size = '{wanted}MB'"
        db = await connect(self._url)
        try:
            if min(await db.fetchval(_WAL_MIB), _USUAL_WAL_MIB) != wanted:
                await db.execute(f"ALTER SYSTEM {change}")
                await db.execute("SELECT pg_reload_conf()")
        finally:
            db.terminate()
        self._wal_mib = wanted

    async def _free_space(self) -> None:
        if self._disk.has_room(Use.FILES, self._largest_file):
            self._disk.gaps_sign.unlink(missing_ok=True)
            return
        db = await connect(self._url)
        try:
            await self._vacuum.run(db)
        finally:
            db.terminate()


@contextmanager
def watch_disk(url: str, data_dir: Path, largest_file: int) -> Iterator[None]:
    """One for all the workers, in a thread of the process that runs Postgres."""
    leaving = threading.Event()

    async def watch() -> None:
        watching = asyncio.create_task(_Watch(url, data_dir, largest_file).run())
        await asyncio.to_thread(leaving.wait)
        watching.cancel()

    thread = threading.Thread(target=lambda: asyncio.run(watch()), name="disk-watcher", daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()
