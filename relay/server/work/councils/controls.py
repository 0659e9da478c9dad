"""What is done to a council from outside its steps: opening it, ruling on a gate, and cancelling it."""

from dataclasses import replace

from relay.server.access.machines.operations import Caller
from relay.server.access.presence.roster import people_who_moderate
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries.rules import Placement, Post
from relay.server.messages.entries.store import Draft, append
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.work.councils import advance, state
from relay.server.work.councils.state import Council, Excerpt, Terms
from relay.server.work.councils.tables import IS_RUNNING
from relay.server.work.moderation.pause import check_not_paused
from relay.server.work.rounds import skips
from relay.shared.errors import Code, Refusal

RUNNING_PER_ROOM = 100

_RUNNING = Sql(f"SELECT count(*) FROM councils WHERE room_id = :room_id AND {IS_RUNNING}")


async def open_council(question: Draft, terms: Terms, earlier_brief: str | None) -> Council:
    """`question` has passed a publish's checks as if it asked everyone. Only the steps ping them."""
    room = question.room
    check_not_paused(question.paused)
    if await _RUNNING.value(room.db, room_id=room.room_id) >= RUNNING_PER_ROOM:
        message = f"A room can have {RUNNING_PER_ROOM} running councils. Wait for one to end, or cancel one."
        raise Refusal(Code.CAPACITY, message)
    post = replace(question.post, ping=(), reply_required=False)
    entry = await append(replace(question, post=post, placement=Placement(None)))
    if earlier_brief:
        # An entry of its own, which can be redacted.
        brief = replace(
            question, post=Post("informational", earlier_brief), placement=Placement(entry["entry_id"])
        )
        terms = terms._replace(earlier=[Excerpt("brief", (await append(brief))["entry_id"])])
    council = await state.create(room, entry["entry_id"], terms, None)
    await advance.advance(room, council)
    return council


async def rule(
    room: LockedRoom, council: Council, session_id: str, approved: bool, request: int | None
) -> None:
    """For a session that is the caller's own."""
    person = (await people_who_moderate(room.db, room.room_id)).get(session_id)
    if person is None:
        raise Refusal(
            Code.FORBIDDEN,
            "Only a person who moderates may rule on a move. A moderator marks one with `relay person NAME`.",
        )
    council = await state.innermost(room.db, council)
    move = council.awaited_move
    if move is None or await NOW.value(room.db) >= (council.due_at or 0):
        raise Refusal(Code.CONFLICT, "No move of this council awaits a ruling.")
    if request not in (None, move.request_entry_id):
        raise Refusal(
            Code.CONFLICT, f"Another move awaits a ruling now. Read entry {move.request_entry_id} first."
        )
    await advance.rule(room, council, move._replace(state="made" if approved else "refused"), person)
    await advance.advance(room, council)


async def cancel(db: Db, caller: Caller, room_id: str, council_id: int) -> Council:
    """Cancelling one that has ended changes nothing, so it may race and be repeated."""
    room = await rooms.lock_for(db, caller, room_id)
    council = await state.get(db, room_id, council_id)
    convener = council.terms.convener_machine_id, council.terms.convener_session_id
    await skips.check_steers(room, caller, *convener, "cancel a council")
    if not council.outcome:
        await advance.cancel(room, council, f"by {skips.canceller(caller)}")
    return council
