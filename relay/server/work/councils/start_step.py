"""Starting a step: the round that asks its question, or a child council."""

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import quotations
from relay.server.messages.entries.rules import Placement, Post, delivery, patient_delivery
from relay.server.messages.entries.store import Author, Draft, Limits, append, sessions_of, stored_author
from relay.server.messages.entries.text import CONTENT_BYTES
from relay.server.platform.db.sql import NOW
from relay.server.work.councils import agenda as agendas
from relay.server.work.councils import prose, question, state
from relay.server.work.councils.cast import by_id, holders, is_taken_over, labelled
from relay.server.work.councils.next_step import Move, Run
from relay.server.work.councils.quotations import compose
from relay.server.work.councils.state import Council
from relay.server.work.moderation.roles import describe
from relay.server.work.rounds import convene
from relay.server.work.rounds import prose as round_prose


async def start_round(room: LockedRoom, council: Council, run: Run, alone: bool) -> None:
    step, cast, seconds = council.terms.agenda.steps[run.step], council.terms.cast, council.seconds_for(run)
    task = council.runs[-1].made if run.errand else None
    one = task.target if task else run.stand_in and run.stand_in.session_id
    asked = [by_id(cast, one)] if one else holders(cast, step.ask)
    sealed = step.sealed and not task
    max_words = step.max_words or (agendas.TASK_WORDS if task else None)
    deadline_at = await NOW.value(room.db) + seconds * 1000
    parts = await question.parts(room.db, council, run, asked, alone)
    said = await compose(room.db, room.room_id, parts, convene.QUESTION_BYTES)
    terms = round_prose.terms(sealed, seconds, max_words)
    post = Post("coordination", "", prose.step_title(council, run), reply_required=True).worded(
        round_prose.with_terms(said.content, terms, deadline_at),
        {"type": "step.asked", "council_id": council.council_id},
    )
    present = await sessions_of(room)
    sessions = {key: each for key, each in present.items() if not is_taken_over(cast, key, each.machine_id)}
    # A lease that has lapsed, as all do while the relay is down, is waited for until the deadline.
    lapsed = {session_id for session_id, session in sessions.items() if not session.live}
    deliveries = [
        (patient_delivery if each.session_id in lapsed else delivery)(each.session_id, sessions)
        for each in asked
    ]
    author = await _convener(room, council)
    limits = Limits(ping_budget=(await describe(room.db, room.room_id)).get("ping_budget"))
    entry = await append(Draft(room, author, post, Placement(None, deliveries), limits))
    await quotations.record(room, entry, said.spans)
    await state.add_run(room, council, run._replace(thread_id=entry["entry_id"]))
    await state.look_again(room, council, deadline_at)
    seated = [(each.machine_id, each.title) for each in asked]
    await convene.open_step(
        room, author, entry, seated, deadline_at, sealed=sealed, deadline_seconds=seconds, max_words=max_words
    )


async def start_child(room: LockedRoom, council: Council, run: Run, move: Move) -> Council:
    """It has its parent's participants, and its agenda unless the move names a preset."""
    own = council.terms.agenda
    agenda = agendas.read(move.target) if move.target else own
    agenda = agenda._replace(depth=own.depth - 1, blind=own.blind or agenda.blind)
    cast = labelled(council.terms.cast) if agenda.blind and not own.blind else council.terms.cast
    said = await compose(
        room.db, room.room_id, [question.quoted_move(council, move, agenda.blind)], CONTENT_BYTES
    )
    post = Post("coordination", "", f"Council: for {run.label} of council {council.council_id}")
    post = post.worded(said.content, {"type": "council.asked", "council_id": council.council_id})
    entry = await append(Draft(room, await _convener(room, council), post, Placement(None)))
    await quotations.record(room, entry, said.spans)
    await state.add_run(room, council, run._replace(thread_id=entry["entry_id"]))
    await state.look_again(room, council, None)
    terms = council.terms._replace(agenda=agenda, cast=cast, follows=None, earlier=())
    return await state.create(room, entry["entry_id"], terms, council)


async def _convener(room: LockedRoom, council: Council) -> Author:
    terms = council.terms
    return await stored_author(
        room, terms.convener_session_id, terms.convener_machine_id, terms.convener_title
    )
