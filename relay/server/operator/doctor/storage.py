"""What `relay doctor` asks of a database's storage: that it takes a write, and that it is ours alone."""

from collections.abc import Iterator
from typing import Literal
from uuid import uuid4

import asyncpg

from relay.server.platform.db import exposure
from relay.server.platform.db.address import connect, explain_failure
from relay.server.platform.db.sql import Db

Verdict = tuple[Literal["ok", "warning", "failure"], str, str | None]

_WAIT_SECONDS = 30
# About 4 MB. Unlogged, since a Postgres that cannot write its log stops.
_TRIAL = "CREATE UNLOGGED TABLE relay_doctor_{} AS SELECT repeat('x', 1000) FROM generate_series(1, 4000)"


async def examine(url: str, tables: list[str], *, may_write: bool) -> tuple[bool, list[Verdict]]:
    """Whether the disk is full, and who else can get at these tables."""
    with explain_failure(url):
        db = await connect(url, statement_cache_size=0, command_timeout=_WAIT_SECONDS)
        try:
            async with db.transaction():
                found = await exposure.find(db, tables)
            return may_write and await _is_full(db), list(_verdicts(found))
        finally:
            db.terminate()


async def _is_full(db: Db) -> bool:
    """SQL cannot ask how much room is left, or what a provider's quota is. So write, and take it back."""
    await db.execute("BEGIN")
    try:
        await db.execute(_TRIAL.format(uuid4().hex))
    except asyncpg.DiskFullError:
        return True
    await db.execute("ROLLBACK")
    return False


def _verdicts(found: exposure.Exposure) -> Iterator[Verdict]:
    now, later, administrators = found.now, found.later, found.administrators
    if now.roles:
        message = f"Other roles can read or change the relay's tables: {', '.join(now.roles)}."
        yield "failure", message, f"Run in its database: {' '.join(now.remedy + later.remedy)}"
    elif later.roles:
        message = f"Other roles will be given each table that a migration makes: {', '.join(later.roles)}."
        yield "warning", message, f"Run in its database: {' '.join(later.remedy)}"
    if administrators.roles:
        message = f"These administrators can read or change every message: {', '.join(administrators.roles)}."
        yield (
            "warning",
            message,
            f"Unless they are your provider's own, run: {' '.join(administrators.remedy)}",
        )
    if not (now.roles or later.roles or administrators.roles):
        yield "ok", "Only the relay's role and superusers can read its tables.", None
