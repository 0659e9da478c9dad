"""What a step's question says, and what it quotes."""

from relay.server.messages.entries.events import mark
from relay.server.messages.entries.text import quoted_title
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.councils import follow, next_step, prose, state
from relay.server.work.councils.attendance import answers_to
from relay.server.work.councils.cast import Cast, alias, by_id
from relay.server.work.councils.next_step import Move, Run
from relay.server.work.councils.quotations import Attributed, Part, Quote
from relay.server.work.councils.state import THIS, Council

_MOST_CORRECTIONS = 20

_CORRECTIONS = Sql(f"""
    SELECT entry_id, (SELECT author_title FROM entries WHERE room_id = :room_id AND entry_id = each.entry_id)
    FROM corrections each WHERE {THIS} ORDER BY entry_id DESC LIMIT {_MOST_CORRECTIONS + 1}
""")


async def parts(db: Db, council: Council, run: Run, asked: Cast, alone: bool) -> list[Part]:
    """In order of need, since the last quotations are the first to be left out."""
    step, blind = council.terms.agenda.steps[run.step], council.terms.agenda.blind
    said: list[Part] = [
        prose.header(council, run),
        Quote(f"The council's question (entry {council.council_id}):", council.council_id, "own", "question"),
    ]
    quotes = [*await _corrections(db, council), *follow.quotes(council.terms.earlier)]
    revisit = next_step.revisit_behind(council.runs, run)
    # A revisit says this itself, to the steps that it goes over. Their errands are bound by it too.
    if council.only_reconsiders(run) and (run.errand or not revisit):
        said.append(prose.RECONSIDER)
    if run.errand and (task := council.runs[-1].made):
        said.append(mark("job", prose.TASK))
        return [*said, prose.QUOTES, *quotes, quoted_move(council, task, blind)]
    job = mark("job", step.prompt)
    said += [
        job if council.terms.agenda.preset else Attributed(job, council.family_id),
        Attributed(prose.lenses(council, step.ask, asked), council.lens_source),
        prose.open_moves(council, run),
    ]
    if alone and council.runs:
        said.append(prose.ALONE)
    if council.runs and next_step.repeats(council.runs[-1], run):
        said.append(prose.CORRECTED)
    if revisit:
        quotes += [prose.terms_of_revisit(revisit), quoted_move(council, revisit, blind)]
    quotes += await _results(db, council, run)
    latest = {each.name: each for each in council.runs}
    seen = [latest[name] for name in step.sees if name in latest]
    quotes += [prose.passed_over([name]) for name in step.sees if name not in latest]
    # One who is asked again may have a fresh context. A stand-in is shown the last answer that there was.
    seen += [each for each in council.runs if each.name == run.name and each.outcome != "blocked"][-1:]
    for each in seen:
        quotes += await quoted_answers(db, council, each, blind, own=council.role_of(each) == step.ask)
    return [*said, *[prose.QUOTES] * bool(quotes), *quotes]


async def quoted_answers(
    db: Db, council: Council, run: Run, blind: bool, own: bool = False
) -> list[str | Quote]:
    """`own` if their authors are the readers, and need to know which is theirs."""
    cast, quotes = council.terms.cast, []
    for session_id, entry_id in await answers_to(db, run):
        who = by_id(cast, session_id)
        # An entry's id would tell who answered first.
        heading = (
            f"{alias(cast, who, council.role_of(run))}, in {run.label}:"
            if blind
            else f"{prose.name(who)}, in {run.label} (entry {entry_id}):"
        )
        quotes.append(Quote(heading, entry_id, owner=session_id if own else None))
    if blind:
        quotes.sort(key=lambda each: (len(each.heading), each.heading))
    return [*quotes] or [f"Nobody answered {run.label}."]


def quoted_move(council: Council, move: Move, blind: bool) -> Quote:
    return Quote(prose.about(council, move, blind), move.entry_id, "move")


async def _corrections(db: Db, council: Council) -> list[str | Quote]:
    rows = await _CORRECTIONS.rows(db, room_id=council.room_id, council_id=council.family_id)
    older = [f"Older corrections are in thread {council.family_id} and the steps' threads."]
    quotes: list[str | Quote] = [*older * (len(rows) > _MOST_CORRECTIONS)]
    hidden = {each.title for each in council.terms.cast if council.terms.agenda.blind}
    for entry_id, title in reversed(rows[:_MOST_CORRECTIONS]):
        who = "a person" if title in hidden else f"{quoted_title(title or '')}, a person"
        quotes.append(Quote(f"A correction from {who} (entry {entry_id}):", entry_id, role="correction"))
    return quotes


async def _results(db: Db, council: Council, run: Run) -> list[str | Quote]:
    """Of every errand that this step has asked for."""
    quotes: list[str | Quote] = []
    blind = council.terms.agenda.blind
    for asking, errand in zip(council.runs, council.runs[1:], strict=False):
        if not (errand.errand and errand.step == run.step and (move := asking.made)):
            continue
        place = "" if blind else f" (entry {move.entry_id})"
        quotes.append(Quote(f"Asked as {errand.label}{place}:", move.entry_id, "move"))
        if errand.errand == "task":
            quotes += await quoted_answers(db, council, errand, blind)
        elif (child := await state.find(db, council.room_id, errand.thread_id)) and child.ending_entry_id:
            quotes.append(
                Quote(f"The result of {errand.label} (entry {child.ending_entry_id}):", child.ending_entry_id)
            )
    return quotes
