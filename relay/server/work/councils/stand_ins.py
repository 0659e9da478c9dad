"""Who takes a step whose default chair or critic has failed, and which steps are passed over. No I/O."""

from collections.abc import Set
from typing import NamedTuple

from relay.server.work.councils import next_step
from relay.server.work.councils.agenda import CHAIR, CRITIC, MEMBERS
from relay.server.work.councils.cast import holders
from relay.server.work.councils.next_step import Run, StandIn
from relay.server.work.councils.state import Council


class Attendance(NamedTuple):
    """Sessions' ids, over a council's whole family."""

    answered: Set[str] = frozenset()
    # They gave no answer when they were last asked.
    failed: Set[str] = frozenset()


def following(council: Council, attendance: Attendance) -> Run | None:
    """The agenda's next run, or the last one again for a stand-in. None at the end."""
    agenda, runs = council.terms.agenda, council.runs
    if again := next_step.retry(agenda, runs, council.family_runs):
        role = agenda.steps[again.step].ask
        if role in council.terms.default_roles and _acting(council, role, attendance):
            return filled(council, again, attendance)
    run = next_step.following(agenda, runs, to_pass_over(council, attendance))
    return run and filled(council, run, attendance)


def filled(council: Council, run: Run, attendance: Attendance) -> Run:
    role = council.role_of(run)
    if role is None or role not in council.terms.default_roles:
        return run
    own, acting = _holding(council, role)[0], _acting(council, role, attendance)
    return run if acting in (None, own) else run._replace(stand_in=StandIn(acting, own))


def is_alone(council: Council, attendance: Attendance) -> bool:
    """Whether only one has been heard, and nobody else is to be."""
    unnamed = {MEMBERS, *council.terms.default_roles}
    lost = attendance.failed - attendance.answered
    return (
        sum(each.session_id not in lost or not set(each.roles) <= unnamed for each in council.terms.cast) < 2
    )


def to_pass_over(council: Council, attendance: Attendance) -> set[int]:
    """Places in the agenda. The first step is always asked."""
    alone = is_alone(council, attendance)
    no_critic = CRITIC in council.terms.default_roles and (alone or not _acting(council, CRITIC, attendance))
    return {
        place
        for place, step in enumerate(council.terms.agenda.steps)
        if place and ((alone and not step.alone) or (no_critic and step.ask == CRITIC))
    }


def roles_asked(council: Council) -> list[str]:
    """Every council has a default chair and critic, also where no step will ask them."""
    passed, steps = to_pass_over(council, Attendance()), council.terms.agenda.steps
    return [*dict.fromkeys([MEMBERS, *(step.ask for place, step in enumerate(steps) if place not in passed)])]


def _holding(council: Council, role: str) -> list[str]:
    return [each.session_id for each in holders(council.terms.cast, role)]


def _acting(council: Council, role: str, attendance: Attendance) -> str | None:
    """For a default role. A stand-in keeps it for as long as it answers."""
    earlier = [
        run.stand_in.session_id for run in council.runs if run.stand_in and council.role_of(run) == role
    ]
    able = [each for each in _holding(council, MEMBERS) if each in attendance.answered]
    barred = attendance.failed
    if role == CHAIR:
        able.sort(key=_holding(council, CRITIC).__contains__)
    else:
        able.reverse()
        # Nobody is the critic of a draft that is all its own.
        if len(chairs := _chairs(council, attendance)) == 1:
            barred = {*barred, *chairs}
    return next(
        (each for each in (*earlier[-1:], *_holding(council, role), *able) if each not in barred), None
    )


def _chairs(council: Council, attendance: Attendance) -> list[str]:
    if all(step.ask != CHAIR for step in council.terms.agenda.steps):
        return []
    if CHAIR in council.terms.default_roles:
        return [chair] if (chair := _acting(council, CHAIR, attendance)) else []
    return _holding(council, CHAIR)
