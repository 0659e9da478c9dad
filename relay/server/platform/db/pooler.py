"""Finding out whether a pooler hands one backend to several clients in turn, as in transaction mode."""

import asyncio
from contextlib import ExitStack

import asyncpg

from relay.server.platform.db.address import connect, parse_address
from relay.server.platform.db.connection import is_pooled
from relay.server.platform.db.sql import Db

# Two clients ask which backend they have, in this order. A pooler that shares by taking the backend last
# used gives both the same, and one that goes round gives one client two.
_TURNS = (0, 0, 1, 0, 1, 1, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0)
_ANSWER_SECONDS = 2


class Pooler:
    """Whatever stands at a database's URL. It is examined once, however many ask and give up."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._examining: asyncio.Task[bool] | None = None

    async def shares_backends(self) -> bool:
        if self._examining is None:
            self._examining = asyncio.create_task(_shares_backends(self._url))
            self._examining.add_done_callback(self._forget_failure)
        return await asyncio.shield(self._examining)

    def _forget_failure(self, examining: asyncio.Task[bool]) -> None:
        if examining.cancelled() or examining.exception():
            self._examining = None


async def _shares_backends(url: str) -> bool:
    with ExitStack() as cleanup:

        async def client() -> Db:
            db = await connect(url, statement_cache_size=0, command_timeout=_ANSWER_SECONDS)
            cleanup.callback(db.terminate)
            return db

        first = await client()
        if not await is_pooled(first):
            return False
        if parse_address(url).says_pooled:
            return True
        backends: tuple[set[int], set[int]] = set(), set()
        try:
            clients = first, await client()
            for turn in _TURNS:
                backends[turn].add(await clients[turn].fetchval("SELECT pg_backend_pid()"))
                if len(backends[turn]) > 1 or backends[0] == backends[1]:
                    return True
        except (TimeoutError, asyncpg.PostgresError):
            # It has no room for a second client. Relying on no session is right in every mode.
            return True
        return False
