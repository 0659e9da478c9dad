"""A post in a running council's threads that is no answer."""

from dataclasses import replace

from relay.councils import reading, state
from relay.councils.cast import is_taken_over
from relay.db.sql import Sql
from relay.entries.appending import Draft, sessions_of
from relay.entries.rules import PINGS_PER_ENTRY, patient_delivery
from relay.errors import Code, Refusal
from relay.rooms.locking import LockedRoom
from relay.rounds import rules
from relay.rounds.schemas import Round

_RECORD = Sql(
    "INSERT INTO corrections (room_id, council_id, entry_id) VALUES (:room_id, :council_id, :entry_id)"
)


async def place(draft: Draft, round: Round | None) -> tuple[Draft, int | None]:
    """The post as a council would have it, and the council that it corrects. `round` is its thread's."""
    room, author, placement = draft.room, draft.author, draft.placement
    council_id = round.get("council_id") if round else placement.thread_id
    is_seated = round and any(seat["session_id"] == author.session_id for seat in round["members"])
    council = council_id and await state.find(room.db, room.room_id, council_id)
    if not council or council.outcome:
        return draft, None
    answers = bool(is_seated and round and _answers(draft, round))
    if answers and is_taken_over(council.terms.cast, author.session_id, author.machine_id):
        raise Refusal(Code.CONFLICT, "This council asked another machine's session, which has left the room.")
    step = await reading.open_round(room.db, await state.innermost(room.db, council))
    if step and (round is None or round["round_id"] != step["round_id"]):
        # A member would unseal itself by answering a correction where it was made, or an earlier step late.
        member = "" if author.person and not answers else author.session_id
        unowed = replace(placement, answers=None) if answers else placement
        rules.check_ordinary_post(step, draft.post, member, unowed)
    if not author.person or placement.owed or answers:
        return draft, None
    # A question that pinged them would be one more that they owe.
    if step and not draft.post.reply_required:
        told = {author.session_id, *(each.session_id for each in placement.deliveries)}
        owing = [seat["session_id"] for seat in step["members"] if rules.owes_answer(seat)]
        sessions = await sessions_of(room)
        added = [patient_delivery(each, sessions) for each in owing if each not in told]
        placement = replace(placement, deliveries=[*placement.deliveries, *added][:PINGS_PER_ENTRY])
    return replace(draft, placement=placement), council.family_id


async def record(room: LockedRoom, council_id: int, entry_id: int) -> None:
    await _RECORD.run(room.db, room_id=room.room_id, council_id=council_id, entry_id=entry_id)


def _answers(draft: Draft, round: Round) -> bool:
    """In time or late."""
    answer = rules.as_answer(round, draft.post, draft.author.session_id, 0)
    return (
        answer is not None
        or draft.post.reply_to == round["entry_id"]
        or rules.replies_to_a_question(round, draft.placement)
    )
