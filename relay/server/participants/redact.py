"""Redacting an entry, with its copies in rounds and councils."""

from relay.server.access.machines.operations import Caller
from relay.server.access.rooms.operations import lock_for
from relay.server.messages.entries import redaction
from relay.server.messages.entries.pages import stored_entry
from relay.server.messages.entries.schemas import Entry
from relay.server.platform.db.sql import Db
from relay.server.work.councils import redact_prompts as council_redaction
from relay.server.work.moderation.who_may_redact import check_may_redact
from relay.server.work.pins import operations as pins
from relay.server.work.rounds.redact_copies import follow


async def redact(db: Db, caller: Caller, room_id: str, entry_id: int) -> Entry:
    room = await lock_for(db, caller, room_id)
    await check_may_redact(room, caller, entry_id)
    entry = await stored_entry(db, room_id, entry_id)
    for each in [entry_id, *await follow(room, entry)]:
        await redaction.erase(room, caller, each)
    await council_redaction.follow(room, entry_id)
    await pins.follow_redaction(room)
    return await stored_entry(db, room_id, entry_id)
