"""Publishing an entry, and what follows from receipts and redactions."""

from collections.abc import Sequence
from functools import partial

from relay.councils import corrections
from relay.db.sql import Db
from relay.entries import deliveries, guard, redaction, writing
from relay.entries.appending import Draft, append
from relay.entries.reading import stored_entry
from relay.entries.schemas import Entry, Event, Receipt
from relay.machines.operations import Caller
from relay.rooms.access import lock_as_member
from relay.rooms.operations import lock_for
from relay.rounds import answering, barrier, redacting
from relay.rounds import reading as rounds


async def publish(
    db: Db, credential: bytes, room_id: str, session_id: str, event: Event, *, after: int | None = None
) -> Entry:
    """With `after`, the last entry that its author has read, the post is guarded."""
    room = await lock_as_member(db, credential, room_id, to_store=True)
    draft = await writing.prepare(room, credential, session_id, event)
    if not isinstance(draft, Draft):
        return draft
    if after is not None:
        await guard.check_read(room, draft.placement.thread_id, session_id, after)
    return await store(draft)


async def store(draft: Draft) -> Entry:
    """Append a post, under the rules of its thread's round and council, if it has them."""
    room, thread_id = draft.room, draft.placement.thread_id
    if not (thread_id and draft.has_rounds):
        return await append(draft)
    round = await rounds.find(room.db, room.room_id, thread_id)
    return await corrections.store(draft, round, partial(answering.store, round=round) if round else append)


async def acknowledge(db: Db, credential: bytes, room_id: str, receipts: Sequence[Receipt]) -> None:
    room = await lock_as_member(db, credential, room_id)
    await deliveries.acknowledge(room, credential, receipts)
    if any(receipt.state != "delivered" for receipt in receipts):
        await barrier.settle_room(room)


async def redact(db: Db, caller: Caller, room_id: str, entry_id: int) -> Entry:
    room = await lock_for(db, caller, room_id)
    entry = await redaction.find_for(room, caller, entry_id)
    for each in [entry_id, *await redacting.follow(room, entry)]:
        await redaction.erase(room, caller, each)
    return await stored_entry(db, room_id, entry_id)
