"""Work that no request waits for. Every worker tries it, and one at a time does it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from relay.actions.purging import purge_deleted_rooms
from relay.actions.retention import apply_retention
from relay.db.pool import Database
from relay.db.sql import Db, Sql
from relay.entries.changes import forget_old_changes
from relay.errors import Refusal
from relay.history.tally import tally_entries
from relay.invitations.operations import erase_expired
from relay.rounds.barrier import close_due_rounds

log = logging.getLogger(__name__)

# A chore does one small batch in one transaction, and says whether there may be more.
Chore = Callable[[Db], Awaitable[bool]]

# Each with the seconds between two looks.
CHORES: dict[Chore, float] = {
    close_due_rounds: 0.5,
    purge_deleted_rooms: 1,
    erase_expired: 2,
    apply_retention: 5,
    forget_old_changes: 30,
    tally_entries: 30,
}

# No gateway waits for a batch, and unsealing a round of 255 long answers is one.
_BATCH_SECONDS = 30
_REST_AFTER_FAILURE_SECONDS = 1
_TAKE_TURN = Sql("SELECT pg_try_advisory_xact_lock(hashtext('council-relay ' || :chore))")


async def keep_doing(database: Database, chore: Chore, interval: float) -> None:
    async def batch(db: Db) -> bool:
        return await _TAKE_TURN.value(db, chore=chore.__name__) and await chore(db)

    rest = interval
    while True:
        await asyncio.sleep(rest)
        began = time.monotonic()
        try:
            more = await database.write(
                batch, lane="housekeeping", deadline=asyncio.get_running_loop().time() + _BATCH_SECONDS
            )
        except Exception as error:
            if not isinstance(error, Refusal):
                log.exception("Housekeeping failed")
            rest = _REST_AFTER_FAILURE_SECONDS
        else:
            # Resting as long as a batch took leaves the database to requests at least half the time.
            rest = time.monotonic() - began if more else interval
