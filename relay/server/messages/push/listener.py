"""Waking a worker's waiters: at once by LISTEN, and by a sweep of their rooms for hints that were lost."""

import asyncio
import logging
import time
from functools import partial

from relay.server.platform.db import hints
from relay.server.platform.db.pool import DEADLINE_SECONDS, FAILURES, Database, open_connection
from relay.server.platform.db.pooler import Pooler
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.db.sql_mistakes import SqlMistake, is_mistake
from relay.server.platform.waiters import Waiters
from relay.shared.errors import Refusal

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 1
# A worker with no waiters stops listening, and then pays nothing for other workers' hints.
_LINGER_SECONDS = 60

_MARKS = Sql("""
    SELECT room_id, last_entry_id, (SELECT max(change_id) FROM changes WHERE room_id = room.room_id)
    FROM rooms room WHERE room_id = ANY (:ids)
""")


class Listener:
    def __init__(self, url: str, database: Database, waiters: Waiters) -> None:
        self._url = url
        self._database = database
        self._waiters = waiters
        self._db: Db | None = None
        self._pooler = Pooler(url)
        self._behind_pooler = False
        self._failing = False
        self._marks: dict[str, object] = {}
        self._hinted: set[str] = set()

    async def run(self) -> None:
        while True:
            await self._waiters.arrived.wait()
            try:
                await self._serve_waiters()
            finally:
                self._hang_up()
            self._waiters.arrived.clear()

    async def _serve_waiters(self) -> None:
        needed_at = time.monotonic()
        while self._waiters.rooms or time.monotonic() - needed_at < _LINGER_SECONDS:
            if self._waiters.rooms:
                needed_at = time.monotonic()
            # Together, so that a connection that hangs does not stop the sweep for long.
            await asyncio.gather(self._keep_listening(), self._sweep(), asyncio.sleep(_SWEEP_SECONDS))

    async def _keep_listening(self) -> None:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                if self._db is not None:
                    await self._db.execute("SELECT")
                elif not self._behind_pooler:
                    await self._listen()
            self._failing = False
        except FAILURES as error:
            if not self._failing:
                self._report(error)
            self._hang_up()
            self._failing = True

    def _report(self, error: BaseException) -> None:
        message = "LISTEN failed, so waiters are slower"
        if self._db is not None and is_mistake(error, self._db):
            log.error(message, exc_info=SqlMistake(error))
        else:
            log.warning(message, extra={"facts": {"error": type(error).__name__}})

    async def _listen(self) -> None:
        if await self._pooler.shares_backends():
            log.warning("LISTEN cannot pass a pooler, so waiters are slower. Set RELAY_LISTEN_DATABASE_URL.")
            self._behind_pooler = True
            return
        self._db = await open_connection(self._url, cache_statements=True)
        await self._db.add_listener(hints.CHANNEL, self._on_hint)
        # For what happened while nobody listened.
        self._waiters.wake(hints.EVERY, [hints.EVERY])

    def _hang_up(self) -> None:
        if self._db is not None:
            self._db.terminate()
            self._db = None

    def _on_hint(self, db: object, pid: int, channel: str, payload: object) -> None:
        room_id, topics = hints.read(str(payload))
        if hints.LOG in topics or hints.CHANGES in topics:
            self._hinted.add(room_id)
        self._waiters.wake(room_id, topics)

    async def _sweep(self) -> None:
        ids, hinted, self._hinted = list(self._waiters.rooms), self._hinted, set()
        try:
            rows = await self._database.read(partial(_MARKS.rows, ids=ids), lane="sweep") if ids else []
        except Refusal:
            return
        except SqlMistake:
            log.exception("The sweep for lost hints failed")
            return
        before, self._marks = self._marks, {row[0]: row[1:] for row in rows}
        for room_id, mark in self._marks.items():
            # A room that is new to the sweep may have changed, which matters only if no hint can come.
            changed = before[room_id] != mark if room_id in before else self._db is None
            if changed and room_id not in hinted and room_id not in self._hinted:
                self._waiters.wake(room_id, [hints.EVERY])
