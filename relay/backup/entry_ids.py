"""Moving entry ids past all that gateways may have seen, since their cursors only rise."""

from relay.db import catalog
from relay.db.address import connect, explain_failure
from relay.db.sql import NOW, Db, Sql
from relay.errors import CommandError

# No relay issues ids this fast, so the clock is ahead of every id ever issued, even after earlier jumps.
# It reaches the protocol's largest id in 2,800 years. Neither number may ever change downward.
IDS_PER_MS = 100
EPOCH_MS = 1_767_225_600_000  # 2026-01-01, UTC

_ADVANCE = Sql("""
    SELECT setval('entry_ids', greatest(last_value, (SELECT max(last_entry_id) FROM rooms), :by_clock))
    FROM entry_ids
""")


async def advance(db: Db) -> int:
    """Within a transaction. Returns the id that every new entry is above."""
    # This changes nothing, but its lock keeps writers from drawing an id between our read and our write.
    await db.execute("ALTER SEQUENCE entry_ids CACHE 1")
    now = await NOW.value(db)
    if now <= EPOCH_MS:
        raise CommandError("The database's clock is before 2026, and new ids come from it. Set it right.")
    return int(await _ADVANCE.value(db, by_clock=(now - EPOCH_MS) * IDS_PER_MS))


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
