"""Moving entry ids past all that gateways may have seen, since their cursors only rise."""

from relay.server.platform.db import catalog, forks
from relay.server.platform.db.address import connect, explain_failure
from relay.server.platform.db.sql import NOW, Db
from relay.shared.errors import CommandError


async def advance(db: Db) -> int:
    """Within a transaction. Returns the id that every new entry is above."""
    # This changes nothing, but its lock keeps writers from drawing an id between our read and our write.
    await db.execute("ALTER SEQUENCE entry_ids CACHE 1")
    if await NOW.value(db) <= forks.EPOCH_MS:
        raise CommandError("The database's clock is before 2026, and new ids come from it. Set it right.")
    return await forks.move_ids(db)


async def advance_alone(url: str) -> int:
    with explain_failure(url):
        db = await connect(url, statement_cache_size=0)
        try:
            async with db.transaction(isolation="read_committed"):
                if await catalog.revision(db) is None:
                    raise CommandError("The database holds no relay. Restore it first, then advance its ids.")
                return await advance(db)
        finally:
            db.terminate()
