"""A council as one Markdown document. It is put together on each reading, so a redaction shows in it."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence

from relay.server.access.rooms.access import require_member
from relay.server.messages.entries import events
from relay.server.messages.history import markdown_export, markdown_quote
from relay.server.messages.history import operations as history
from relay.server.messages.history.markdown_export import inline, moment
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.requester import Requester
from relay.server.work.councils import answer_parts, corrections, coverage, moves, next_step, prose, seats
from relay.server.work.councils.agenda import CRITIC
from relay.server.work.councils.answer_parts import Parts
from relay.server.work.councils.coverage import MOVE_STATES, Heard
from relay.server.work.councils.next_step import Run
from relay.server.work.councils.review import section as review
from relay.server.work.councils.review import view as review_view
from relay.server.work.councils.review.view import is_review
from relay.server.work.councils.schemas import CouncilSeat
from relay.server.work.councils.state import Council
from relay.server.work.rounds import decision_log
from relay.server.work.rounds import prose as round_prose
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Decision, Seat

_CONTENT = Sql(
    f"SELECT content, {events.OF_ENTRY} FROM entries entry WHERE room_id = :room_id AND entry_id = :entry_id"
)
_DECLINES = Sql(f"""
    SELECT session_id, decline.* FROM deliveries delivery, LATERAL (
        SELECT content, {events.OF_ENTRY} FROM entries entry
        WHERE room_id = :room_id AND entry_id = delivery.decline_entry_id LIMIT 1
    ) decline
    WHERE room_id = :room_id AND entry_id = :entry_id
""")
_TITLE = Sql("SELECT title FROM entries WHERE room_id = :room_id AND entry_id = :entry_id")
_DECISION = Sql("SELECT max(entry_id) FROM decisions WHERE round_id = :council_id")


def _lines(lines: Iterator[str]) -> str:
    return "".join(f"{line}\n" for line in lines) + "\n"


class Brief:
    def __init__(
        self, requester: Requester, council: Council, quote: Callable[[str], str] = markdown_quote.quote
    ) -> None:
        """All text of members but their names and short reasons goes through `quote`."""
        self._requester, self._council, self._quote = requester, council, quote
        self._heard: list[Heard] = []
        # The answers that recommend, each with its author's name.
        self._advice: list[tuple[str, Parts]] = []
        # The heading under which an answer has been given, so that it is said once.
        self._given: dict[int, str] = {}

    async def parts(self) -> AsyncIterator[str]:
        council, read = self._council, self._requester.read
        await self._hear_all()
        title = await read(_TITLE.value, room_id=council.room_id, entry_id=council.council_id)
        used, decision = await read(seats.of, council), await read(self._decision)
        yield f"# {markdown_export.heading(title or 'Council')}\n\n"
        self._requester.restart_deadline()
        found = await review_view.read(self._requester, council) if review_view.is_review(council) else None
        for section in (
            self._recommendation(),
            review.parts(found, self._quote),
            self._dissent(),
            self._what_follows(used, decision),
        ):
            async for part in section:
                yield part
        yield f"## Outcome\n\n{self._outcome(found.get('outcome') if found else council.outcome)}\n\n"
        yield f"## Members\n\n{_lines(coverage.members(council, used))}"
        yield f"## Coverage\n\n{_lines(coverage.steps(council, self._heard))}"
        yield f"## Path\n\n{prose.path(council.runs)}\n\n"
        for section in (self._question(), self._answers()):
            async for part in section:
                yield part
        yield f"---\n\nThis brief was put together by the relay from what was said. {prose.ADVICE}\n"

    async def recommendation(self) -> AsyncIterator[str]:
        """Only that section, and the dissent that came with it."""
        await self._hear_all()
        async for part in self._recommendation():
            yield part
        for part in ["## Dissent\n\n", *dissent] if (dissent := [*self._part("dissent")]) else ():
            yield part

    async def _hear_all(self) -> None:
        for run in self._council.runs:
            self._requester.restart_deadline()
            self._heard.append(await self._requester.read(self._hear, run))

    async def _hear(self, db: Db, run: Run) -> Heard:
        place = {"room_id": self._council.room_id, "entry_id": run.thread_id}
        declines = {
            who: events.marked(content, events.read(event))
            for who, content, event in await _DECLINES.rows(db, **place)
        }
        return Heard(run, await rounds.find(db, self._council.room_id, run.thread_id), declines)

    async def _text(self, entry_id: int) -> str:
        """A brief is read outside its room, where directions to an entry's files lead to another's."""

        async def read(db: Db) -> str:
            await require_member(db, self._requester.credential, self._council.room_id)
            for content, event in await _CONTENT.rows(db, room_id=self._council.room_id, entry_id=entry_id):
                return events.marked(content, events.read(event)).substituted({"directions": ""})
            return "[no longer kept]"

        self._requester.restart_deadline()
        return await self._requester.read(read)

    async def _decision(self, db: Db) -> Decision | None:
        room_id = self._council.room_id
        if entry_id := await _DECISION.value(db, council_id=self._council.council_id):
            found = await decision_log.of_entries(db, room_id, await history.chosen(db, room_id, [entry_id]))
            return next(iter(found), None)
        return None

    def _name(self, session_id: str) -> str:
        return coverage.name(self._council, session_id)

    def _last_word(self) -> Heard | None:
        if self._council.outcome in (None, "blocked"):
            return None
        return self._heard[self._council.runs.index(next_step.last_word(self._council.runs))]

    def _part(self, kind: str) -> Iterator[str]:
        """One voice was named under the recommendation, and needs no name again."""
        for name, parts in self._advice:
            if text := getattr(parts, kind):
                yield f"From {name}:\n\n" * (len(self._advice) > 1) + self._quote(text)

    async def _recommendation(self) -> AsyncIterator[str]:
        council = self._council
        yield "## Recommendation\n\n"
        if (last := self._last_word()) is None:
            why = prose.why_withheld(council) if council.outcome else "the council is still running"
            why = inline(why.replace("`", "")) if council.cancelled_by else why
            yield f"The recommendation is withheld: {why}.\n\n"
            return
        if is_review(council) and last.run.step == 0:
            alone = f"{prose.ONE_VOICE} " * (len(last.answers) == 1)
            yield f"{alone}No chair weighed the findings below.\n\n"
            return
        finish = move if (move := last.run.made) and move.kind == "finish" else None
        answers = [(seat["session_id"], seat["reply_entry_id"]) for seat in last.answers]
        for session_id, entry_id in [(finish.session_id, finish.entry_id)] if finish else answers:
            text, name = await self._text(entry_id), self._name(session_id)
            parts = answer_parts.of(moves.text_of(text) if finish else text)
            self._advice.append((name, parts))
            self._given[entry_id] = "Recommendation"
            source = f"{name} finished the council" if finish else f"From {name},"
            yield f"{self._quote(parts.recommendation)}{source} in {last.run.label}.\n\n"
        if not self._advice:
            yield "It is no longer kept.\n\n"
        voices = {seat["session_id"] for heard in self._heard for seat in heard.answers}
        if len(voices) == 1 and all(heard.round for heard in self._heard):
            yield f"{prose.ONE_VOICE}\n\n"

    def _objects(self, run: Run, seat: Seat) -> bool:
        """A question objects to nothing, and a finish that was made is the recommendation."""
        own = run.move if run.move and run.move.entry_id == seat["reply_entry_id"] else None
        if own and (own.kind != "finish" or own.state == "made"):
            return own.kind in next_step.REVISITS
        return self._council.role_of(run) == CRITIC

    async def _dissent(self) -> AsyncIterator[str]:
        last, objected = self._last_word(), None
        yield "## Dissent\n\n"
        for part in (reported := list(self._part("dissent"))):
            yield part
        for heard in self._heard:
            run = heard.run
            for seat in (each for each in heard.answers if self._objects(run, each)):
                objected, entry_id, name = run, seat["reply_entry_id"], self._name(seat["session_id"])
                if entry_id in self._given:
                    yield f"{name} objected in {run.label}, which is the recommendation above.\n\n"
                    continue
                self._given[entry_id] = "Dissent"
                yield f"{name}, in {run.label}:\n\n{self._quote(await self._text(entry_id))}"
                if run.move and run.move.entry_id == entry_id:
                    yield f"That was a move. {MOVE_STATES[run.move.state]}\n\n"
        if responses := [(name, parts.objections) for name, parts in self._advice if parts.objections]:
            for name, text in responses:
                yield f"Disposition, from {name}:\n\n{self._quote(text)}"
        elif objected and last and last.run.thread_id > objected.thread_id:
            yield f"Disposition: whatever reply there was is in {last.run.label}, above.\n\n"
        elif objected:
            yield "Disposition: nobody answered the last of this.\n\n"
        elif not reported:
            yield "None was recorded, which does not mean that the members agree.\n\n"

    async def _what_follows(
        self, used: Sequence[CouncilSeat], decision: Decision | None
    ) -> AsyncIterator[str]:
        unseen = [self._unseen(seat["session_id"], what) for seat in used for what in seat["not_shown"]]
        none = ["None was named.\n\n"] if self._advice else []
        sections = {
            "Unknowns": [*self._part("unknowns"), *unseen] or none,
            "Next step": [*self._part("next_step")] or none,
            "Decision": [*self._decided(decision)] if decision else [],
            "Background": [*self._part("rest")],
        }
        for heading, parts in sections.items():
            for part in [f"## {heading}\n\n", *parts] if parts else ():
                yield part

    def _unseen(self, session_id: str, what: str) -> str:
        """It names the steps, since a chair may have been shown less than it was as a member."""
        steps = ", ".join(
            heard.run.label
            for heard in self._heard
            for seat in (heard.round["members"] if heard.round else ())
            if seat["session_id"] == session_id and seat.get("not_shown") == what
        )
        return f"{f'In {steps}, ' if steps else ''}{self._name(session_id)} was not shown: {inline(what)}\n\n"

    def _decided(self, decision: Decision) -> Iterator[str]:
        yield f"By {inline(decision['author_title'])}, on {moment(decision['created_at'])}:\n\n"
        yield self._quote(decision["decision"])
        if "dissent" in decision:
            yield f"With this dissent:\n\n{self._quote(decision['dissent'])}"

    def _outcome(self, outcome: str | None) -> str:
        council = self._council
        which = f"Council {council.council_id}, convened by {inline(council.terms.convener_title)},"
        follows = f" It follows council {council.terms.follows}." if council.terms.follows else ""
        if council.cancelled_by:
            return f"{which} was **cancelled**.{follows}"
        return (
            f"{which} is **{outcome or 'still running'}**. That describes coverage, never agreement.{follows}"
        )

    async def _question(self) -> AsyncIterator[str]:
        yield f"## Question\n\n{self._quote(await self._text(self._council.council_id))}"
        last, after = self._last_word(), 0
        answered = [seat["session_id"] for seat in last.answers] if last else []
        while page := await self._requester.read(corrections.page, self._council, after):
            for each in page:
                is_late = last and each.is_news_to(last.run, answered)
                late = ", which may have come too late for the recommendation" if is_late else ""
                yield f"A person's correction, in entry {each.entry_id}{late}:\n\n"
                yield self._quote(await self._text(each.entry_id))
            after = page[-1].entry_id

    async def _answers(self) -> AsyncIterator[str]:
        yield "## Answers\n\n"
        if not any(heard.answers for heard in self._heard):
            yield "There are none to show.\n\n"
        for heard in self._heard:
            for seat in heard.answers:
                who, entry_id = self._name(seat["session_id"]), seat["reply_entry_id"]
                yield f"### {heard.run.label}, {who}: {round_prose.seat_status(seat)}\n\n"
                if heading := self._given.get(entry_id):
                    yield f"It is above, under {heading}.\n\n"
                else:
                    yield self._quote(await self._text(entry_id))
