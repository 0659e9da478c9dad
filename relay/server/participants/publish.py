"""Publishing an entry, and what follows from receipts."""

from collections.abc import Sequence
from typing import NamedTuple

from relay.server.access.rooms.access import lock_as_member
from relay.server.messages.entries import deliveries
from relay.server.messages.entries.schemas import Entry, Receipt
from relay.server.messages.entries.store import Draft, append
from relay.server.platform.db.sql import Db
from relay.server.work.councils import corrections
from relay.server.work.rounds import answers, close
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.rules import Answer
from relay.server.work.rounds.schemas import Round
from relay.server.work.tasks import posts, watch


class Plan(NamedTuple):
    """A post, once its thread's round, council or task have had their say."""

    draft: Draft
    round: Round | None = None
    answer: Answer | None = None
    corrected_council_id: int | None = None
    step: posts.Step | None = None

    @property
    def only_appends(self) -> bool:
        return not (self.answer or self.corrected_council_id or self.step)


def is_plain(draft: Draft) -> bool:
    """Whether no round, council or task can have a say."""
    return not (draft.placement.thread_id and (draft.has_tasks or draft.has_rounds))


async def plan(draft: Draft) -> Plan:
    room, thread_id = draft.room, draft.placement.thread_id
    if thread_id and draft.has_tasks:
        draft, step = await posts.place(draft)
        if step:
            return Plan(draft, step=step)
    if not (thread_id and draft.has_rounds):
        return Plan(draft)
    # Only a question is checked against the other members' seats.
    seat_of = None if draft.post.reply_required else draft.author.session_id
    round = await rounds.find(room.db, room.room_id, thread_id, seat_of=seat_of)
    draft, council_id = await corrections.place(draft, round)
    draft, answer = await answers.place(draft, round) if round else (draft, None)
    return Plan(draft, round, answer, council_id)


async def carry_out(planned: Plan) -> Entry:
    draft, round, answer, council_id, step = planned
    if step:
        return await posts.carry_out(draft, step)
    entry = await (answers.store(draft, round, answer) if round and answer else append(draft))
    if council_id:
        await corrections.record(draft.room, council_id, entry["entry_id"])
    return entry


async def acknowledge(db: Db, credential: bytes, room_id: str, receipts: Sequence[Receipt]) -> None:
    room = await lock_as_member(db, credential, room_id)
    await deliveries.acknowledge(room, credential, receipts)
    if failed := {receipt.session_id for receipt in receipts if receipt.state != "delivered"}:
        await close.settle_room(room)
        await watch.look_at_holders(room, [*failed])
