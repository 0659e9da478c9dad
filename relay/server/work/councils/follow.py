"""A council that follows an ended one: what it quotes of that one's brief."""

from collections.abc import Sequence

from relay.server.access.rooms.access import require_member
from relay.server.messages.entries.text import CONTENT_BYTES
from relay.server.platform.db.sql import Db
from relay.server.work.councils import next_step, state
from relay.server.work.councils.agenda import CRITIC
from relay.server.work.councils.attendance import answers_to
from relay.server.work.councils.quotations import Quote, compose
from relay.server.work.councils.state import Council, Excerpt
from relay.shared.errors import Code, Refusal

_MOST_DISSENT = 8
_HEADINGS = {
    "question": "The earlier council's question:",
    "recommendation": "The earlier council's recommendation:",
    "finish": "The earlier council's recommendation:",
    "dissent": "Dissent in the earlier council:",
    "brief": "From the earlier council's brief:",
}


async def ended(db: Db, room_id: str, council_id: int) -> Council:
    council = await state.get(db, room_id, council_id)
    if not council.outcome:
        message = (
            f"Council {council_id} is still running. Wait for its brief, or cancel it, and then follow it."
        )
        raise Refusal(Code.CONFLICT, message)
    return council


async def excerpts(db: Db, council: Council) -> list[Excerpt]:
    """They name entries and copy no text, so a redaction reaches them."""
    found, dissent = [Excerpt("question", council.council_id)], list[int]()
    if council.outcome != "blocked":
        last = next_step.last_word(council.runs)
        if (move := last.made) and move.kind == "finish":
            found.append(Excerpt("finish", move.entry_id))
        else:
            found += [Excerpt("recommendation", entry_id) for _, entry_id in await answers_to(db, last)]
    for run in council.runs:
        if council.role_of(run) == CRITIC:
            dissent += [entry_id for _, entry_id in await answers_to(db, run)]
        elif run.move and run.move.kind in next_step.REVISITS:
            dissent.append(run.move.entry_id)
    quoted = {each.entry_id for each in found}
    return found + [Excerpt("dissent", each) for each in dissent[-_MOST_DISSENT:] if each not in quoted]


async def advice(db: Db, credential: bytes, room_id: str, council_id: int) -> str:
    """What a council that followed it would quote, for one that is held on another relay."""
    await require_member(db, credential, room_id)
    earlier = await excerpts(db, await ended(db, room_id, council_id))
    return (await compose(db, room_id, quotes(earlier)[1:], CONTENT_BYTES)).content.text


def quotes(earlier: Sequence[Excerpt]) -> list[str | Quote]:
    if not earlier:
        return []
    opening = "This council follows an earlier one. Labels in what that one said mean its own members."
    if all(each.kind in ("question", "dissent") for each in earlier):
        opening += " It ended with no recommendation."
    return [
        opening,
        *(
            Quote(_HEADINGS[kind], entry_id, "move" if kind == "finish" else "whole", "brief")
            for kind, entry_id in earlier
        ),
    ]
