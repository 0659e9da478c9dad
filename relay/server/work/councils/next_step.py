"""What a council does next, from its agenda and the steps so far. No I/O.

Every council ends. Without a move it only goes forward, a step's moves come out of its budget, and a child
council is one level deeper than its parent. Corrections and stand-ins repeat a step within `MOST_RUNS`.
"""

from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from relay.server.work.councils.agenda import Agenda
from relay.server.work.rounds.schemas import Outcome

MoveState = Literal["awaiting", "made", "refused", "lapsed"]

# Once a council and its children have run this many steps, no move is open, whatever the budgets.
MOST_RUNS = 64

REVISITS = ("revisit", "reexecute")
ERRANDS = ("task", "council")


class Move(NamedTuple):
    kind: str
    # A step's name, a session's id or a preset. Its text is the answer's alone, where redaction finds it.
    target: str | None
    session_id: str = ""
    entry_id: int = 0
    state: MoveState = "made"
    request_entry_id: int | None = None


class StandIn(NamedTuple):
    """Asked in place of a default chair or critic."""

    session_id: str
    replaces: str


class Run(NamedTuple):
    """One asking of the agenda's `step`, or an `errand` that a member of that step asked for."""

    step: int
    errand: str | None
    name: str
    revision: int
    # Of its round, or of the child council.
    thread_id: int = 0
    outcome: Outcome | None = None
    move: Move | None = None
    stand_in: StandIn | None = None

    @property
    def label(self) -> str:
        return f"{self.name}.{self.revision}"

    @property
    def made(self) -> Move | None:
        return self.move if self.move and self.move.state == "made" else None


def following(agenda: Agenda, runs: Sequence[Run], passed: Container[int] = ()) -> Run | None:
    """None at the end. All of `runs` are over, and none awaits a ruling."""
    if not runs:
        return _run(agenda, runs, 0)
    last = runs[-1]
    if last.errand:
        return _run(agenda, runs, last.step)
    if move := last.made:
        if move.kind in REVISITS:
            return _from(agenda, runs, agenda.place_of(move.target or last.name), passed)
        return _run(agenda, runs, last.step, move.kind) if move.kind in ERRANDS else None
    return None if missing_step(agenda, runs) else _from(agenda, runs, last.step + 1, passed)


def _from(agenda: Agenda, runs: Sequence[Run], step: int, passed: Container[int]) -> Run | None:
    return next((_run(agenda, runs, at) for at in range(step, len(agenda.steps)) if at not in passed), None)


def retry(agenda: Agenda, runs: Sequence[Run], family_runs: int) -> Run | None:
    """The run that would put a step which has no answer to somebody else."""
    if not runs or runs[-1].outcome != "blocked" or runs[-1].errand or last_repetition(runs[-2:]):
        return None
    return _run(agenda, runs, runs[-1].step) if family_runs < MOST_RUNS else None


def repetition(agenda: Agenda, runs: Sequence[Run], family_runs: int) -> Run | None:
    """At the end, the run that would put a late correction to the last step. A finish is final."""
    last = runs[-1]
    is_open = not last.made and last.outcome != "blocked" and family_runs < MOST_RUNS
    return _run(agenda, runs, last.step) if is_open else None


def repeats(before: Run, run: Run) -> bool:
    """Whether `run` is a `repetition`. Nothing else asks an answered step again with no move."""
    return before.name == run.name and not before.made and before.outcome != "blocked"


def last_repetition(runs: Sequence[Run]) -> int:
    """Its place, or 0 if there is none."""
    return max((place for place, pair in enumerate(pairwise(runs), 1) if repeats(*pair)), default=0)


def _run(agenda: Agenda, runs: Sequence[Run], step: int, errand: str | None = None) -> Run:
    name = agenda.steps[step].name + (f"/{errand}" if errand else "")
    return Run(step, errand, name, 1 + sum(run.name == name for run in runs))


def missing_step(agenda: Agenda, runs: Sequence[Run]) -> Run | None:
    """The required step that nobody answered. It can only be the last, and a repetition has an answer."""
    last = runs[-1]
    if last.outcome != "blocked" or last.errand or last_repetition(runs[-2:]):
        return None
    return last if agenda.steps[last.step].required else None


def outcome(agenda: Agenda, runs: Sequence[Run]) -> Outcome:
    outcomes = {run.outcome for run in runs}
    if missing_step(agenda, runs) or outcomes == {"blocked"}:
        return "blocked"
    return "complete" if outcomes == {"complete"} else "partial"


def last_word(runs: Sequence[Run]) -> Run:
    """The step that gives the recommendation, in a council that is not blocked."""
    answered = [run for run in reversed(runs) if not run.errand and run.outcome != "blocked"]
    # An answer that asks for more recommends nothing, though it may be all that there is.
    return next((run for run in answered if not run.made or run.made.kind == "finish"), answered[0])


def budget_left(agenda: Agenda, runs: Sequence[Run], step: int) -> int:
    return agenda.steps[step].budget - sum(run.step == step and bool(run.made) for run in runs)


def why_closed(agenda: Agenda, runs: Sequence[Run], run: Run, kind: str, family_runs: int) -> str | None:
    """Why a member of `run` cannot make this kind of move. `family_runs` counts `run` too."""
    if run.errand or kind not in agenda.steps[run.step].may:
        return f"this step does not grant {kind}"
    if budget_left(agenda, runs, run.step) <= 0:
        return f"this step's budget of moves ({agenda.steps[run.step].budget}) is used up"
    if kind == "council" and agenda.depth <= 0:
        return "the budget of depth for child councils is used up"
    if family_runs >= MOST_RUNS:
        return f"moves close after {MOST_RUNS} steps"
    return None


def revisit_behind(runs: Sequence[Run], run: Run) -> Move | None:
    """The revisit because of which `run` goes over old ground."""
    since = runs[last_repetition([*runs, run]) :]
    moved = (each.made for each in reversed(since) if each.step >= run.step and each.made)
    return next((move for move in moved if move.kind in REVISITS), None)
