"""The bookkeeping of a council's brief: who took part, what they used, and who answered each step. No I/O."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relay.server.messages.entries import events
from relay.server.messages.history.markdown_export import inline
from relay.server.work.councils import prose
from relay.server.work.councils.agenda import CRITIC
from relay.server.work.councils.cast import by_id
from relay.server.work.councils.next_step import Run
from relay.server.work.councils.review.view import is_review
from relay.server.work.councils.schemas import CouncilSeat
from relay.server.work.councils.state import Council
from relay.server.work.rounds import prose as round_prose
from relay.server.work.rounds.schemas import Round, Seat

MOVE_STATES = {
    "awaiting": "It awaits a ruling.",
    "made": "It was carried out.",
    "refused": "A moderator refused it.",
    "lapsed": "Nobody ruled on it.",
}
_ABSENCES = {
    "skipped": "who was skipped.",
    "unavailable": "who could not be reached, or left.",
    "owed": "who still owes an answer.",
    "missed_deadline": "who had not answered by the deadline.",
}


class Heard(NamedTuple):
    run: Run
    # None for a child council, or once retention has taken it.
    round: Round | None
    declines: dict[str, events.Marked]

    @property
    def answers(self) -> list[Seat]:
        return [seat for seat in self.round["members"] if "reply_entry_id" in seat] if self.round else []


def name(council: Council, session_id: str) -> str:
    who = by_id(council.terms.cast, session_id)
    return inline(f"{who.machine_name} / {who.title[:80]}")


def _used(seat: CouncilSeat) -> str:
    seconds, cost = seat["seconds"], seat["cost_usd"]
    counts = (("in", seat["input_tokens"]), ("out", seat["output_tokens"]))
    facts = [
        inline(seat["model"] or ""),
        "" if seconds is None else f"{seconds:,.1f} s",
        *(f"{count:,} tokens {way}" for way, count in counts if count is not None),
        "" if cost is None else _money(cost) + " or more" * ("unpriced_answers" in seat),
    ]
    return ", ".join(filter(None, facts))


def _money(usd: float) -> str:
    return f"${usd:,.{4 if 0 < usd < 1 else 2}f}"


def members(council: Council, seats: Sequence[CouncilSeat]) -> Iterator[str]:
    asked = {step.ask for step in council.terms.agenda.steps if step.name not in council.passed_over}
    for who, seat in zip(council.terms.cast, seats, strict=True):
        taken = [
            council.role_of(run)
            for run in council.runs
            if run.stand_in and run.stand_in.session_id == who.session_id
        ]
        roles = [
            "member" if role == "members" else role
            for role in dict.fromkeys([*who.roles, *taken])
            if role in asked
        ]
        held = f"held {len(roles)} roles: {', '.join(roles)}" if len(roles) > 1 else "".join(roles)
        label = f"{who.label} is " if who.label else ""
        lens = f" Lens: {inline(who.lens)}" if who.lens else ""
        yield f"- {label}{name(council, who.session_id)}: {held or 'no role'}.{lens}"
        if used := _used(seat):
            yield f"  - {used}"
    if any(map(_used, seats)):
        costs = [seat["cost_usd"] for seat in seats if seat["cost_usd"] is not None]
        total = f" The {len(costs)} that gave a cost come to {_money(sum(costs))}." if len(costs) > 1 else ""
        yield f"\nModels, times, tokens and costs are as the members report them.{total}"


def steps(council: Council, heard: Sequence[Heard]) -> Iterator[str]:
    replaced = set()
    for each in heard:
        run = each.run
        yield f"- {run.label}: {_covered(council, each)}"
        if run.stand_in and (change := (council.role_of(run), run.stand_in)) not in replaced:
            replaced.add(change)
            new, old = (name(council, who) for who in run.stand_in)
            yield f"  - The {council.role_of(run)}, {old}, had failed and was replaced by {new}."
        if move := run.move:
            what = inline(prose.move_name(move, council.terms.cast).replace("`", ""))
            yield f"  - {name(council, move.session_id)} moved {what}. {MOVE_STATES[move.state]}"
    if passed := council.passed_over:
        yield f"- {prose.passed_over(passed)}"
    ran = {run.step for run in council.runs}
    names = [step.name for place, step in enumerate(council.terms.agenda.steps) if place not in ran]
    if unrun := [each for each in names if each not in passed]:
        yield f"- Not {'run' if council.outcome else 'yet run'}: {', '.join(unrun)}."
    critics = {
        seat["session_id"] for each in heard if council.role_of(each.run) == CRITIC for seat in each.answers
    }
    listed = ", ".join(sorted(name(council, each) for each in critics))
    if not is_review(council):
        yield f"\nA critic was heard: {listed}." if critics else "\nNo critic was heard."


def _covered(council: Council, heard: Heard) -> str:
    run, round = heard.run, heard.round
    if run.errand == "council":
        return f"{run.outcome or 'running'}. It is council {run.thread_id}, which has a brief of its own."
    if round is None:
        return f"{run.outcome}. Its answers are no longer kept."
    seats = round["members"]
    line = f"{round.get('outcome', 'open')}, {round_prose.coverage(seats)}"
    if answered := [name(council, seat["session_id"]) for seat in seats if seat["state"] == "replied"]:
        line += f" ({', '.join(answered)})"
    return f"{line}." + "".join(
        f"\n  - Missing: {name(council, seat['session_id'])}, {_why_missing(council, heard, seat)}"
        for seat in seats
        if seat["state"] != "replied"
    )


def _why_missing(council: Council, heard: Heard, seat: Seat) -> str:
    if decline := heard.declines.get(seat["session_id"]):
        verb = "failed" if "failure" in seat else "declined"
        return f"who {verb}: {inline(decline.part('reason') or decline.text)}"
    if absence := _ABSENCES.get(seat["status"]):
        return absence
    if council.cancelled_by and heard.run is council.runs[-1]:
        return "who had not answered when the council was cancelled."
    return "who was interrupted."
