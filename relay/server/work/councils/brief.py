"""A council as one Markdown document. It is put together on each reading, so a redaction shows in it."""

import re
from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple

from relay.server.access.rooms.access import require_member
from relay.server.messages.entries import events
from relay.server.messages.history.markdown_export import block, inline
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.requester import Requester
from relay.server.work.councils import corrections, moves, next_step, prose
from relay.server.work.councils.agenda import CRITIC
from relay.server.work.councils.cast import by_id
from relay.server.work.councils.next_step import Run
from relay.server.work.councils.state import Council
from relay.server.work.rounds import prose as round_prose
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Round, Seat

_MOVE_STATES = {
    "awaiting": "It awaits a ruling.",
    "made": "It was carried out.",
    "refused": "A moderator refused it.",
    "lapsed": "Nobody ruled on it.",
}
_PARTS = "options?|recommendation|unknowns?|next steps?"
# A line that opens one of the parts that the presets ask of a chair, however the model has dressed it.
_HEADING = re.compile(
    rf"^[#*_ \d.)]{{0,16}}(?:(objections?|dissent)|{_PARTS})"
    r"(?: \([^()\n]{1,60}\)| (?:and|&) \w{1,20}(?: \w{1,20})?)?"
    r"[*_ ]{0,4}(?::|\.\*\*|[\u2013\u2014]|- |\r?$)",
    re.IGNORECASE | re.MULTILINE,
)

_CONTENT = Sql("SELECT content FROM entries WHERE room_id = :room_id AND entry_id = :entry_id")
_DECLINES = Sql(f"""
    SELECT session_id, decline.* FROM deliveries delivery, LATERAL (
        SELECT content, {events.OF_ENTRY} FROM entries entry
        WHERE room_id = :room_id AND entry_id = delivery.decline_entry_id LIMIT 1
    ) decline
    WHERE room_id = :room_id AND entry_id = :entry_id
""")
_TITLE = Sql("SELECT title FROM entries WHERE room_id = :room_id AND entry_id = :entry_id")


class Heard(NamedTuple):
    run: Run
    # None for a child council, or once retention has taken it.
    round: Round | None
    declines: dict[str, events.Marked]

    @property
    def answers(self) -> list[Seat]:
        return [seat for seat in self.round["members"] if "reply_entry_id" in seat] if self.round else []


def dissent_in(answer: str) -> str:
    """The parts that are headed Objections or Dissent."""
    headings = list(_HEADING.finditer(answer))
    ends = [*(each.start() for each in headings[1:]), len(answer)]
    return "".join(answer[each.start() : end] for each, end in zip(headings, ends, strict=False) if each[1])


def _heading(title: str) -> str:
    """The colon that the relay put there is no member's markup, and the brief is often read unrendered."""
    return ": ".join(map(inline, title.split(": ", 1)))


class Brief:
    def __init__(self, requester: Requester, council: Council) -> None:
        self._requester, self._council = requester, council
        self._heard: list[Heard] = []

    async def parts(self) -> AsyncIterator[str]:
        council = self._council
        for run in council.runs:
            self._requester.restart_deadline()
            self._heard.append(await self._requester.read(self._hear, run))
        title = await self._requester.read(_TITLE.value, room_id=council.room_id, entry_id=council.council_id)
        yield f"# {_heading(title or 'Council')}\n\n## Outcome\n\n"
        yield (
            f"Council {council.council_id}, convened by {inline(council.terms.convener_title)}, is "
            f"**{council.outcome or 'still running'}**. That describes coverage, never agreement.\n\n"
        )
        yield f"## Question\n\n{block(await self._text(council.council_id))}"
        async for part in self._corrections():
            yield part
        yield "## Coverage\n\n" + "".join(f"{line}\n" for line in self._coverage()) + "\n"
        for heading, section in (("Recommendation", self._recommendation), ("Dissent", self._dissent)):
            yield f"## {heading}\n\n"
            async for part in section():
                yield part
        yield f"## Path\n\n{prose.path(council.runs)}\n\n## Answers\n\n"
        if not any(heard.answers for heard in self._heard):
            yield "There are none to show.\n\n"
        for heard in self._heard:
            for seat in heard.answers:
                who = self._name(seat["session_id"])
                yield f"### {heard.run.label}, {who}: {round_prose.seat_status(seat)}\n\n"
                yield block(await self._text(seat["reply_entry_id"]))
        yield f"---\n\nThis brief was put together by the relay from what was said. {prose.ADVICE}\n"

    async def _corrections(self) -> AsyncIterator[str]:
        last, after = self._last_word(), 0
        answered = [seat["session_id"] for seat in last.answers] if last else []
        while page := await self._requester.read(corrections.page, self._council, after):
            for each in page:
                is_late = last and each.is_news_to(last.run, answered)
                late = ", which may have come too late for the recommendation" if is_late else ""
                yield f"A person's correction, in entry {each.entry_id}{late}:\n\n"
                yield block(await self._text(each.entry_id))
            after = page[-1].entry_id

    async def _hear(self, db: Db, run: Run) -> Heard:
        place = {"room_id": self._council.room_id, "entry_id": run.thread_id}
        declines = {
            who: events.marked(content, events.read(event))
            for who, content, event in await _DECLINES.rows(db, **place)
        }
        return Heard(run, await rounds.find(db, self._council.room_id, run.thread_id), declines)

    async def _text(self, entry_id: int) -> str:
        async def read(db: Db) -> str:
            await require_member(db, self._requester.credential, self._council.room_id)
            return (
                await _CONTENT.value(db, room_id=self._council.room_id, entry_id=entry_id)
                or "[no longer kept]"
            )

        self._requester.restart_deadline()
        return await self._requester.read(read)

    def _name(self, session_id: str) -> str:
        who = by_id(self._council.terms.cast, session_id)
        return inline(f"{who.machine_name} / {who.title[:80]}")

    def _role(self, run: Run) -> str | None:
        return None if run.errand else self._council.terms.agenda.steps[run.step].ask

    def _coverage(self) -> Iterator[str]:
        council = self._council
        asked = {step.ask for step in council.terms.agenda.steps}
        for who in council.terms.cast:
            roles = ["member" if role == "members" else role for role in who.roles if role in asked]
            held = (
                f"held {len(roles)} roles: {', '.join(roles)}"
                if len(roles) > 1
                else "".join(roles) or "no role"
            )
            yield f"- {self._name(who.session_id)}: {held}" + (
                f". Lens: {inline(who.lens)}" if who.lens else "."
            )
        yield ""
        for heard in self._heard:
            yield f"- {heard.run.label}: {self._covered(heard)}"
            if move := heard.run.move:
                what = inline(prose.move_name(move, council.terms.cast).replace("`", ""))
                yield f"  - {self._name(move.session_id)} moved {what}. {_MOVE_STATES[move.state]}"
        ran = {run.step for run in council.runs}
        if unrun := [step.name for place, step in enumerate(council.terms.agenda.steps) if place not in ran]:
            yield f"- Not {'run' if council.outcome else 'yet run'}: {', '.join(unrun)}."
        critics = {
            seat["session_id"]
            for each in self._heard
            if self._role(each.run) == CRITIC
            for seat in each.answers
        }
        names = ", ".join(sorted(map(self._name, critics)))
        yield f"\nA critic was heard: {names}." if critics else "\nNo critic was heard."

    def _covered(self, heard: Heard) -> str:
        run, round = heard.run, heard.round
        if run.errand == "council":
            return f"{run.outcome or 'running'}. It is council {run.thread_id}, which has a brief of its own."
        if round is None:
            return f"{run.outcome}. Its answers are no longer kept."
        seats = round["members"]
        line = f"{round.get('outcome', 'open')}, {round_prose.coverage(seats)}"
        if answered := [self._name(seat["session_id"]) for seat in seats if seat["state"] == "replied"]:
            line += f" ({', '.join(answered)})"
        return f"{line}." + "".join(
            f"\n  - Missing: {self._name(seat['session_id'])}, {self._why_missing(heard, seat)}"
            for seat in seats
            if seat["state"] != "replied"
        )

    def _why_missing(self, heard: Heard, seat: Seat) -> str:
        if decline := heard.declines.get(seat["session_id"]):
            return f"who declined: {inline(decline.part('reason') or decline.text)}"
        if seat["status"] == "skipped":
            return "who was skipped."
        if seat["status"] == "unavailable":
            return "who could not be reached, or left."
        if seat["status"] == "owed":
            return "who still owes an answer."
        if seat["status"] == "missed_deadline":
            return "who had not answered by the deadline."
        if self._council.cancelled_by and heard is self._heard[-1]:
            return "who had not answered when the council was cancelled."
        return "who was interrupted."

    def _last_word(self) -> Heard | None:
        if self._council.outcome in (None, "blocked"):
            return None
        return self._heard[self._council.runs.index(next_step.last_word(self._council.runs))]

    async def _recommendation(self) -> AsyncIterator[str]:
        if (last := self._last_word()) is None:
            why = (
                prose.why_withheld(self._council) if self._council.outcome else "the council is still running"
            )
            yield f"The recommendation is withheld: {why}.\n\n"
        elif (move := last.run.made) and move.kind == "finish":
            yield f"{self._name(move.session_id)} finished the council in {last.run.label}:\n\n"
            yield block(moves.text_of(await self._text(move.entry_id)))
        else:
            for seat in last.answers:
                yield f"From {self._name(seat['session_id'])}, in {last.run.label}:\n\n"
                yield block(await self._text(seat["reply_entry_id"]))

    async def _dissent(self) -> AsyncIterator[str]:
        last, objected = self._last_word(), None
        for heard in self._heard:
            move = heard.run.move
            for seat in heard.answers:
                own = move if move and move.entry_id == seat["reply_entry_id"] else None
                # A question objects to nothing, and a finish that was made is the recommendation.
                objects = (
                    own.kind in next_step.REVISITS
                    if own and (own.kind != "finish" or own.state == "made")
                    else self._role(heard.run) == CRITIC
                )
                if objects:
                    objected = heard
                    yield f"{self._name(seat['session_id'])}, in {heard.run.label}:\n\n"
                    yield block(await self._text(seat["reply_entry_id"]))
                    if own:
                        yield f"That was a move. {_MOVE_STATES[own.state]}\n\n"
        disposed = False
        for seat in last.answers if last and self._role(last.run) != CRITIC else ():
            if parts := dissent_in(await self._text(seat["reply_entry_id"])):
                disposed = True
                yield f"Disposition, from {self._name(seat['session_id'])}:\n\n{block(parts)}"
        if disposed:
            return
        if objected is None:
            yield "None was recorded, which does not mean that the members agree.\n\n"
        elif last and last.run.thread_id > objected.run.thread_id:
            yield f"Disposition: whatever reply there was is in {last.run.label}, above.\n\n"
        else:
            yield "Disposition: nobody answered the last of this.\n\n"
