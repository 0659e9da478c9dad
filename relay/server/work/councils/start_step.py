"""Starting a step: its question, and the round that asks it."""

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import quotations
from relay.server.messages.entries.events import Marked
from relay.server.messages.entries.rules import Placement, Post, delivery, patient_delivery
from relay.server.messages.entries.store import Author, Draft, Limits, append, sessions_of, stored_author
from relay.server.messages.entries.text import CONTENT_BYTES, quoted_title
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.work.councils import agenda as agendas
from relay.server.work.councils import next_step, prose, state
from relay.server.work.councils.cast import Cast, by_id, holders, is_taken_over
from relay.server.work.councils.next_step import Move, Run
from relay.server.work.councils.quotations import Attributed, Part, Quote, compose
from relay.server.work.councils.state import THIS, Council
from relay.server.work.moderation.roles import describe
from relay.server.work.rounds import convene
from relay.server.work.rounds import prose as round_prose

_MOST_CORRECTIONS = 20

_ANSWERS = Sql("""
    SELECT session_id, answer_entry_id FROM (
        SELECT * FROM seats WHERE round_id = :round_id AND revision = 1 OFFSET 0
    ) seat WHERE answer_entry_id IS NOT NULL ORDER BY answer_entry_id
""")
_CORRECTIONS = Sql(f"""
    SELECT entry_id, (SELECT author_title FROM entries WHERE room_id = :room_id AND entry_id = each.entry_id)
    FROM corrections each WHERE {THIS} ORDER BY entry_id DESC LIMIT {_MOST_CORRECTIONS + 1}
""")


async def answers_to(db: Db, run: Run) -> list[tuple[str, int]]:
    """Who answered, and in which entry, in the order given. A sealed answer has none until the close."""
    return [(row[0], row[1]) for row in await _ANSWERS.rows(db, round_id=run.thread_id)]


async def quoted_answers(db: Db, council: Council, run: Run) -> list[str | Quote]:
    quotes: list[str | Quote] = [
        Quote(f"{prose.name(by_id(council.terms.cast, who))}, in {run.label} (entry {entry_id}):", entry_id)
        for who, entry_id in await answers_to(db, run)
    ]
    return quotes or [f"Nobody answered {run.label}."]


async def start_round(room: LockedRoom, council: Council, run: Run) -> None:
    step, cast, seconds = council.terms.agenda.steps[run.step], council.terms.cast, council.seconds_for(run)
    task = council.runs[-1].made if run.errand else None
    asked = [by_id(cast, task.target)] if task else holders(cast, step.ask)
    sealed = step.sealed and not task
    max_words = step.max_words or (agendas.TASK_WORDS if task else None)
    deadline_at = await NOW.value(room.db) + seconds * 1000
    parts = await _question(room.db, council, run, asked)
    question = await compose(room.db, room.room_id, parts, convene.QUESTION_BYTES)
    terms = round_prose.terms(sealed, seconds, max_words)
    post = Post("coordination", "", prose.step_title(council, run), reply_required=True).worded(
        round_prose.with_terms(question.content, terms, deadline_at),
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
    await quotations.record(room, entry, question.spans)
    await state.add_run(room, council, run._replace(thread_id=entry["entry_id"]))
    await state.look_again(room, council, deadline_at)
    seated = [(each.machine_id, each.title) for each in asked]
    await convene.open_step(
        room, author, entry, seated, deadline_at, sealed=sealed, deadline_seconds=seconds, max_words=max_words
    )


async def start_child(room: LockedRoom, council: Council, run: Run, move: Move) -> Council:
    """It has its parent's participants, and its agenda unless the move names a preset."""
    own = council.terms.agenda
    agenda = (agendas.read(move.target) if move.target else own)._replace(depth=own.depth - 1)
    quote = Quote(prose.about(move, council.terms.cast), move.entry_id, "move")
    question = await compose(room.db, room.room_id, [quote], CONTENT_BYTES)
    post = Post("coordination", "", f"Council: for {run.label} of council {council.council_id}")
    post = post.worded(question.content, {"type": "council.asked", "council_id": council.council_id})
    entry = await append(Draft(room, await _convener(room, council), post, Placement(None)))
    await quotations.record(room, entry, question.spans)
    await state.add_run(room, council, run._replace(thread_id=entry["entry_id"]))
    await state.look_again(room, council, None)
    return await state.create(room, entry["entry_id"], council.terms._replace(agenda=agenda), council)


async def _convener(room: LockedRoom, council: Council) -> Author:
    terms = council.terms
    return await stored_author(
        room, terms.convener_session_id, terms.convener_machine_id, terms.convener_title
    )


async def _question(db: Db, council: Council, run: Run, asked: Cast) -> list[Part]:
    """In order of need, since the last quotations are the first to be left out."""
    step, cast = council.terms.agenda.steps[run.step], council.terms.cast
    parts: list[Part] = [
        prose.header(council, run),
        Quote(f"The council's question (entry {council.council_id}):", council.council_id, "own"),
    ]
    quotes, revisit = await _corrections(db, council), next_step.revisit_behind(council.runs, run)
    # A revisit says this itself, to the steps that it goes over. Their errands are bound by it too.
    if council.only_reconsiders(run) and (run.errand or not revisit):
        parts.append(prose.RECONSIDER)
    if run.errand and (task := council.runs[-1].made):
        parts.append("You have one task. Answer only the question that is quoted last.")
        return [*parts, prose.QUOTES, *quotes, Quote(prose.about(task, cast), task.entry_id, "move")]
    parts += [
        step.prompt if council.terms.agenda.preset else Attributed(Marked(step.prompt), council.family_id),
        Attributed(prose.lenses(step.ask, asked), council.family_id),
        prose.open_moves(council, run),
    ]
    if council.runs and next_step.repeats(council.runs[-1], run):
        parts.append(prose.CORRECTED)
    if revisit:
        quotes += [
            prose.terms_of_revisit(revisit),
            Quote(prose.about(revisit, cast), revisit.entry_id, "move"),
        ]
    quotes += await _results(db, council, run)
    latest = {each.name: each for each in council.runs}
    for name in step.sees:
        quotes += await quoted_answers(db, council, latest[name])
    # One who is asked again may have a fresh context.
    if run.revision > 1:
        quotes += await quoted_answers(db, council, latest[run.name])
    return [*parts, *[prose.QUOTES] * bool(quotes), *quotes]


async def _corrections(db: Db, council: Council) -> list[str | Quote]:
    rows = await _CORRECTIONS.rows(db, room_id=council.room_id, council_id=council.family_id)
    older = [f"Older corrections are in thread {council.family_id} and the steps' threads."]
    return [
        *older * (len(rows) > _MOST_CORRECTIONS),
        *(
            Quote(f"A correction from {quoted_title(title or '')}, a person (entry {entry_id}):", entry_id)
            for entry_id, title in reversed(rows[:_MOST_CORRECTIONS])
        ),
    ]


async def _results(db: Db, council: Council, run: Run) -> list[str | Quote]:
    """Of every errand that this step has asked for."""
    quotes: list[str | Quote] = []
    for asking, errand in zip(council.runs, council.runs[1:], strict=False):
        if not (errand.errand and errand.step == run.step and (move := asking.made)):
            continue
        quotes.append(Quote(f"Asked as {errand.label} (entry {move.entry_id}):", move.entry_id, "move"))
        if errand.errand == "task":
            quotes += await quoted_answers(db, council, errand)
        elif (child := await state.find(db, council.room_id, errand.thread_id)) and child.ending_entry_id:
            quotes.append(
                Quote(f"The result of {errand.label} (entry {child.ending_entry_id}):", child.ending_entry_id)
            )
    return quotes
