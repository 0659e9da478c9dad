"""asyncpg's connection, made to outlast a NAT and to keep its schema behind a pooler."""

import re
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import asyncpg

from relay.server.platform.db.catalog import quoted
from relay.server.platform.db.sql import Db

T = TypeVar("T")

# NATs and load balancers forget a connection after a minute or more of silence. macOS has its own name for
# the first of these.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
_BEGIN = re.compile(r"\s*(BEGIN|START TRANSACTION)\b[^;]*", re.IGNORECASE)
_NAME = re.compile(r'"((?:[^"]|"")+)"|([^,\s]+)')
# Every revision has this sequence.
_HOLDS_RELAY = "SELECT to_regclass('entry_ids') IS NOT NULL"


async def is_pooled(db: Db) -> bool:
    """A pooler such as PgBouncer greets a client with a process id of its own making."""
    return bool(await db.fetchval("SELECT pg_backend_pid()") != db.get_server_pid())


class Connection(Db):
    # The search path, while it must be set again in every transaction.
    _path: str | None = None

    def __init__(self, protocol: Any, transport: Any, *others: Any) -> None:
        super().__init__(protocol, transport, *others)
        line = transport.get_extra_info("socket")
        if line is not None and line.family in (socket.AF_INET, socket.AF_INET6):
            with suppress(OSError):  # Some sandboxes lack these options.
                line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                for name, value in _KEEPALIVE.items():
                    if hasattr(socket, name):
                        line.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    async def use_schemas(self, search_path: str) -> None:
        """A pooler refuses or drops a search path that is sent on connecting, so it is set afterwards."""
        path = quoted(
            *(exact.replace('""', '"') or bare.lower() for exact, bare in _NAME.findall(search_path))
        )
        if not await is_pooled(self):
            self._path = path
            await self.own_session()
            return
        by_default = await self.fetchval(_HOLDS_RELAY)
        self._path = path
        # A pooler dropped an earlier release's schema. Starting afresh would make gateways erase credentials.
        if by_default and not await self.fetchval(_HOLDS_RELAY):
            raise asyncpg.InterfaceError(
                "the relay's tables are in the user's default schema, and not in the one that the URL names. "
                "To keep them, take the schema out of the URL. "
                "To add a second relay, first run `relay migrate` with a direct address"
            )

    async def own_session(self) -> None:
        """Say that no other client shares this connection's backend, so that a setting lasts."""
        if self._path is not None:
            path, self._path = self._path, None
            await self.execute(f"SET search_path = {path}")

    def execute(self, query: str, *args: object, timeout: float | None = None) -> Any:
        if self._path is not None and not self.is_in_transaction() and (begin := _BEGIN.match(query)):
            query = f"{begin[0]}; SET LOCAL search_path = {self._path}{query[begin.end() :]}"
            return super().execute(query, *args, timeout=timeout)
        return self._in_schema(super().execute, query, *args, timeout=timeout)

    def fetch(self, *args: Any, **options: Any) -> Any:
        return self._in_schema(super().fetch, *args, **options)

    def fetchrow(self, *args: Any, **options: Any) -> Any:
        return self._in_schema(super().fetchrow, *args, **options)

    def fetchval(self, *args: Any, **options: Any) -> Any:
        return self._in_schema(super().fetchval, *args, **options)

    def _in_schema(self, run: Callable[..., Awaitable[T]], *args: Any, **options: Any) -> Awaitable[T]:
        if self._path is None or self.is_in_transaction():
            return run(*args, **options)
        return self._in_transaction(run, *args, **options)

    async def _in_transaction(self, run: Callable[..., Awaitable[T]], *args: Any, **options: Any) -> T:
        await self.execute("BEGIN")
        try:
            result = await run(*args, **options)
        except asyncpg.PostgresError:
            # After any other failure the server may not answer, and the caller gives up the connection.
            if not self.is_closed():
                await self.execute("ROLLBACK")
            raise
        await self.execute("COMMIT")
        return result
