"""Redacting an entry, with its copies in rounds and councils."""

from relay.server.access.machines.operations import Caller
from relay.server.access.rooms.lock import LockedRoom
from relay.server.access.rooms.operations import lock_for
from relay.server.messages.entries import deliveries, redaction
from relay.server.messages.entries.pages import stored_entry
from relay.server.messages.entries.schemas import Entry
from relay.server.messages.entries.tables import OPEN_STATES
from relay.server.platform.db.sql import Db
from relay.server.work.councils import redact_prompts as council_redaction
from relay.server.work.moderation.who_may_redact import check_may_redact
from relay.server.work.pins import operations as pins
from relay.server.work.rounds import close
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.redact_copies import follow
from relay.server.work.tasks import redact_offer


async def redact(db: Db, caller: Caller, room_id: str, entry_id: int) -> Entry:
    room = await lock_for(db, caller, room_id)
    await check_may_redact(room, caller, entry_id)
    entry = await stored_entry(db, room_id, entry_id)
    for each in [entry_id, *await follow(room, entry)]:
        await redaction.erase(room, caller, each)
        await _withdraw(room, await stored_entry(db, room_id, each))
    await council_redaction.follow(room, entry_id)
    await pins.follow_redaction(room)
    return await stored_entry(db, room_id, entry_id)


async def _withdraw(room: LockedRoom, entry: Entry) -> None:
    """Nobody owes an answer to what can no longer be read, and nothing waits for one."""
    entry_id, thread_id = entry["entry_id"], entry["thread_id"]
    if owing := [each["session_id"] for each in entry.get("replies", ()) if each["state"] in OPEN_STATES]:
        await deliveries.interrupt(room, entry_id, owing)
        if await rounds.find(room.db, room.room_id, thread_id):
            await close.settle(room, thread_id)
    await redact_offer.follow(room, thread_id, entry_id)
