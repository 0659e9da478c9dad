"""Taking a council from one step to the next. It happens under the room's lock, and so exactly once."""

from collections.abc import Sequence

from relay.server.access.machines.operations import MACHINE_AND_HOME, SUSPENDED
from relay.server.access.presence import standing
from relay.server.access.presence.roster import people_who_moderate
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import deliveries, quotations
from relay.server.messages.entries.schemas import Entry, EntryEvent, EventType
from relay.server.messages.entries.store import announce
from relay.server.messages.entries.text import CONTENT_BYTES
from relay.server.messages.outbox import enqueue
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind
from relay.server.work.councils import (
    attendance,
    corrections,
    moves,
    next_step,
    prose,
    question,
    stand_ins,
    start_step,
    state,
)
from relay.server.work.councils.cast import by_id
from relay.server.work.councils.next_step import Move, MoveState, Run
from relay.server.work.councils.quotations import Part, compose
from relay.server.work.councils.state import THIS, Council, Terms
from relay.server.work.rounds import close, rules
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Outcome

# A pause holds a council's next step. So does a suspension, of the room's tenant or of the convener.
_HELD = f"""(
    (
        SELECT paused_after IS NOT NULL
            OR (SELECT suspended_at IS NOT NULL FROM tenants WHERE tenant_id = host.tenant_id)
        FROM rooms host WHERE room_id = council.room_id
    ) OR (
        SELECT (SELECT {SUSPENDED} FROM {MACHINE_AND_HOME} WHERE machine.machine_id = member.machine_id)
        FROM members member WHERE room_id = council.room_id AND machine_id = council.convener_machine_id
    ) IS true
)"""
_IS_HELD = Sql(f"SELECT {_HELD} FROM councils council WHERE {THIS}")


# A step's close queues its council. This finds what time, or the end of a hold, has made due.
FIND_DUE = queue.finder(
    Kind.ADVANCE_COUNCIL,
    f"""
    SELECT room_id || ' ' || council_id AS subject, tenant_id FROM councils council, LATERAL (
        SELECT tenant_id FROM rooms WHERE room_id = council.room_id AND deleted_at IS NULL LIMIT 1
    ) room, LATERAL (
        SELECT move FROM council_steps
        WHERE room_id = council.room_id AND council_id = council.council_id ORDER BY position DESC LIMIT 1
    ) last
    WHERE due_at <= relay_now() AND (last.move ->> 'state' = 'awaiting' OR NOT {_HELD})
    """,
)
_OPENING = Sql(f"""
    SELECT left(content, {moves.OPENING_CHARACTERS}) FROM entries
    WHERE room_id = :room_id AND entry_id = :entry_id
""")
_MOVE_EVENTS: dict[MoveState, EventType] = {
    "awaiting": "move.requested",
    "made": "move.made",
    "refused": "move.refused",
    "lapsed": "move.lapsed",
}


async def advance_council(db: Db, job: Job) -> bool:
    room_id, council_id = job.subject.split()
    room = await rooms.lock(db, room_id)
    if room and not room.deleted and (council := await state.find(db, room_id, int(council_id))):
        return await advance(room, council)
    return False


async def advance(room: LockedRoom, council: Council) -> bool:
    """Do what is due, if anything. Say whether a step began, which may have closed at once."""
    if council.outcome:
        return False
    if cause := await _why_unconvened(room, council.terms):
        await cancel(room, council, cause)
        return False
    if (run := council.current) and not await _judge(room, council, run):
        return False
    now = await NOW.value(room.db)
    if move := council.awaited_move:
        if now < (council.due_at or 0):
            return False
        await rule(room, council, move._replace(state="lapsed"), None)
    heard = await attendance.of_family(room.db, council)
    if (run := stand_ins.following(council, heard) or await _repetition(room.db, council, heard)) is None:
        await _end(
            room, council, next_step.outcome(council.terms.agenda, council.runs), len(heard.answered) == 1
        )
        return False
    if await _IS_HELD.value(room.db, **council.key):
        await state.look_again(room, council, now)
        return False
    if run.errand == "council" and (move := council.runs[-1].made):
        await advance(room, await start_step.start_child(room, council, run, move))
    else:
        await start_step.start_round(room, council, run, stand_ins.is_alone(council, heard))
    return True


async def _repetition(db: Db, council: Council, heard: stand_ins.Attendance) -> Run | None:
    """A responder or a member who has answered hears a correction only in a question, so it needs one more.

    A child needs none, since its parent's step is asked again.
    """
    run = next_step.repetition(council.terms.agenda, council.runs, council.family_runs)
    if run is None or council.parent_id:
        return None
    last = council.runs[-1]
    answered = [session_id for session_id, _ in await attendance.answers_to(db, last)]
    late = await corrections.page(db, council, after=last.thread_id)
    return (
        stand_ins.filled(council, run, heard)
        if any(each.is_news_to(last, answered) for each in late)
        else None
    )


async def _why_unconvened(room: LockedRoom, terms: Terms) -> str | None:
    """Each step is asked under the convener's name."""
    if not await rooms.is_member(room.db, room.room_id, terms.convener_machine_id):
        return "because its convener's machine left the room"
    if await standing.dismissed_as(room, terms.convener_machine_id, terms.convener_session_id):
        return "because its convener was dismissed"
    return None


def _event_of(move: Move) -> EntryEvent:
    type = _MOVE_EVENTS[move.state]
    return {"type": type, "move": move.kind, "entry_id": move.entry_id, "session_id": move.session_id}


async def rule(room: LockedRoom, council: Council, move: Move, person: str | None) -> None:
    await state.note(room, council, council.runs[-1].outcome, move)
    await announce(room, prose.ruling(council, move, person), _event_of(move), thread_id=council.council_id)


async def cancel(room: LockedRoom, council: Council, cause: str) -> None:
    """With its open step and its children. `cause` follows the word "cancelled"."""
    if run := council.current:
        outcome: Outcome = "blocked"
        if child := await state.find(room.db, room.room_id, run.thread_id):
            if not child.outcome:
                await cancel(room, child, cause)
            outcome = child.outcome or outcome
        elif round := await rounds.find(room.db, room.room_id, run.thread_id):
            if owing := [seat["session_id"] for seat in round["members"] if rules.owes_answer(seat)]:
                event: EntryEvent = {"type": "step.cancelled", "council_id": council.council_id}
                await announce(room, prose.called_off(council, cause), event, thread_id=run.thread_id)
                await deliveries.interrupt(room, run.thread_id, owing)
            # Whoever sees a council ended takes its brief as final, so no answer may be left sealed.
            outcome = rules.outcome((await close.settle(room, run.thread_id, at_once=True))["members"])
        await state.note(room, council, outcome, None)
    elif move := council.awaited_move:
        await state.note(room, council, council.runs[-1].outcome, move._replace(state="lapsed"))
    council.cancelled_by = cause
    await _end(room, council, "blocked")


async def _judge(room: LockedRoom, council: Council, run: Run) -> bool:
    """Note how a run ended, and its move. False while it is still going on."""
    if run.errand == "council":
        outcome = (await state.get(room.db, room.room_id, run.thread_id)).outcome
    else:
        outcome = (await rounds.get(room.db, room.room_id, run.thread_id)).get("outcome")
    if outcome is None:
        return False
    move = await _first_move(room, council, run)
    if move and council.terms.agenda.steps[run.step].gate:
        due_at = await NOW.value(room.db) + council.seconds_for(run) * 1000
        quote = question.quoted_move(council, move, blind=False)
        people = list(await people_who_moderate(room.db, room.room_id))
        move = move._replace(state="awaiting")
        request = await _say(
            room, council, [prose.request(council, move, due_at), quote], _event_of(move), people
        )
        move = move._replace(request_entry_id=request["entry_id"])
        await state.look_again(room, council, due_at)
        await enqueue.for_moderators(room, request["entry_id"])
    elif move:
        await announce(room, prose.made(council, move), _event_of(move), thread_id=council.council_id)
    await state.note(room, council, outcome, move)
    return True


async def _first_move(room: LockedRoom, council: Council, run: Run) -> Move | None:
    """Moves are read only at the close, so that none can show a sealed answer or race the deadline."""
    agenda, cast, first, notices = council.terms.agenda, council.terms.cast, None, []
    for session_id, entry_id in await attendance.answers_to(room.db, run):
        opening = await _OPENING.value(room.db, room_id=room.room_id, entry_id=entry_id)
        if (meant := moves.read(opening or "", agenda, run, cast)) is None:
            continue
        reason = next_step.why_closed(agenda, council.runs, run, meant.kind, council.family_runs)
        if isinstance(meant, moves.Void):
            reason = reason or meant.reason
        elif not (reason or first):
            first = meant._replace(session_id=session_id, entry_id=entry_id)
            continue
        reason = reason or "another member of this step moved first"
        notices.append(prose.void(by_id(cast, session_id), entry_id, meant.kind, reason))
    if notices:
        await announce(
            room,
            "\n".join(notices),
            {"type": "move.void", "entry_id": run.thread_id},
            thread_id=council.council_id,
        )
    return first


async def _end(room: LockedRoom, council: Council, outcome: Outcome, alone: bool = False) -> None:
    parts: list[Part] = [prose.ending(council, outcome)]
    if outcome != "blocked":
        last = next_step.last_word(council.runs)
        # A child's ending is quoted in its parent's next step.
        blind = bool(council.parent_id) and council.terms.agenda.blind
        parts += [prose.ONE_VOICE if alone else "", "The recommendation:"]
        if (move := last.made) and move.kind == "finish":
            parts.append(question.quoted_move(council, move, blind))
        else:
            parts += await question.quoted_answers(room.db, council, last, blind)
    told = [] if council.parent_id else [council.terms.convener_session_id]
    ending = await _say(room, council, parts, {"type": "council.ended", "outcome": outcome}, told)
    await state.end(room, council, outcome, ending["entry_id"])
    if council.parent_id:
        await queue.add(
            room.db, Kind.ADVANCE_COUNCIL, room.tenant_id, [f"{room.room_id} {council.parent_id}"]
        )


async def _say(
    room: LockedRoom, council: Council, parts: Sequence[Part], event: EntryEvent, to: Sequence[str]
) -> Entry:
    said = await compose(room.db, room.room_id, parts, CONTENT_BYTES)
    entry = await announce(room, said.content, event, thread_id=council.council_id, to=to)
    await quotations.record(room, entry, said.spans)
    return entry
