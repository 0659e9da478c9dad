"""A post in a running council's threads that is no answer."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries.rules import PINGS_PER_ENTRY, patient_delivery
from relay.server.messages.entries.schemas import EntryEvent
from relay.server.messages.entries.store import Draft, sessions_of
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.shapes import MAX_INTEGER
from relay.server.work.councils import state, view
from relay.server.work.councils.cast import is_taken_over
from relay.server.work.councils.next_step import Run
from relay.server.work.councils.state import THIS, Council
from relay.server.work.rounds import rules
from relay.server.work.rounds.schemas import Round
from relay.shared.errors import Code, Refusal

# In capitals, because "Correction: I meant Redis" is how one amends a sealed answer.
_ON_PURPOSE = re.compile(r"[\s\ufeff]*CORRECTION ?[:\uff1a]")

_RECORD = Sql(
    "INSERT INTO corrections (room_id, council_id, entry_id) VALUES (:room_id, :council_id, :entry_id)"
)
_PAGE = Sql(f"""
    SELECT entry_id,
        (SELECT author_session_id FROM entries WHERE room_id = :room_id AND entry_id = each.entry_id)
    FROM corrections each WHERE {THIS} AND entry_id > :after AND entry_id < :before
    ORDER BY entry_id LIMIT 100
""")


class Correction(NamedTuple):
    entry_id: int
    author_session_id: str

    def is_news_to(self, run: Run, answered: Iterable[str]) -> bool:
        """Whether one of those who answered `run` may have done so without knowing of it."""
        return self.entry_id > run.thread_id and any(each != self.author_session_id for each in answered)


async def page(db: Db, council: Council, after: int) -> list[Correction]:
    """Its family's next ones, up to its own end."""
    span = {"after": after, "before": council.ending_entry_id or MAX_INTEGER}
    rows = await _PAGE.rows(db, room_id=council.room_id, council_id=council.family_id, **span)
    return [Correction(*row) for row in rows]


async def place(draft: Draft, round: Round | None) -> tuple[Draft, int | None]:
    """The post as a council would have it, and the council that it corrects. `round` is its thread's."""
    room, author, placement = draft.room, draft.author, draft.placement
    council_id = round.get("council_id") if round else placement.thread_id
    is_seated = round and any(seat["session_id"] == author.session_id for seat in round["members"])
    council = council_id and await state.find(room.db, room.room_id, council_id)
    # A child's threads are its family's for as long as that runs.
    if council and council.parent_id:
        council = await state.find(room.db, room.room_id, council.family_id)
    if not council or council.outcome:
        return draft, None
    answers = bool(is_seated and round and _answers(draft, round))
    if answers and is_taken_over(council.terms.cast, author.session_id, author.machine_id):
        raise Refusal(Code.CONFLICT, "This council asked another machine's session, which has left the room.")
    # Only a question or a correction concerns the other members.
    is_own_affair = not draft.post.reply_required and (answers or not author.person)
    active = await state.innermost(room.db, council)
    step = await view.open_round(room.db, active, seat_of=author.session_id if is_own_affair else None)
    if step and step["sealed"]:
        _keep_sealed(draft, step, council.council_id, answers)
    if not author.person or placement.owed or answers:
        return draft, None
    # A question that pinged them would be one more that they owe.
    if step and not draft.post.reply_required:
        told = {author.session_id, *(each.session_id for each in placement.deliveries)}
        owing = [seat["session_id"] for seat in step["members"] if rules.owes_answer(seat)]
        sessions = await sessions_of(room)
        added = [patient_delivery(each, sessions) for each in owing if each not in told]
        placement = replace(placement, deliveries=[*placement.deliveries, *added][:PINGS_PER_ENTRY])
    event: EntryEvent = {"type": "council.corrected", "council_id": council.family_id}
    if step:
        event["entry_id"] = step["entry_id"]
    return replace(draft, post=replace(draft.post, event=event), placement=placement), council.family_id


async def record(room: LockedRoom, council_id: int, entry_id: int) -> None:
    await _RECORD.run(room.db, room_id=room.room_id, council_id=council_id, entry_id=entry_id)


def _keep_sealed(draft: Draft, step: Round, council_id: int, answers: bool) -> None:
    """A member would unseal itself by proposing in the wrong thread, or by answering an earlier step late."""
    author, in_step = draft.author, draft.placement.thread_id == step["round_id"]
    if in_step and answers:
        return
    is_meant = author.person and not (in_step or answers) and _ON_PURPOSE.match(draft.post.content)
    if rules.is_bound(step, author.session_id, draft.placement) and not is_meant:
        message = "You sit in a sealed step, and everyone could read this."
        if rules.is_owed_by(step, author.session_id):
            message += f" To answer, reply to #{step['entry_id']}."
        if author.person:
            message += f" To correct the council, post in thread {council_id} and begin with CORRECTION:"
        raise Refusal(Code.CONFLICT, message)
    rules.check_asks_no_member(step, draft.post, draft.placement)


def _answers(draft: Draft, round: Round) -> bool:
    """In time or late."""
    answer = rules.as_answer(round, draft.post, draft.author.session_id, 0)
    return (
        answer is not None
        or draft.post.reply_to == round["entry_id"]
        or rules.replies_to_a_question(round, draft.placement)
    )
