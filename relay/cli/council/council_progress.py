"""Waiting for a council, and printing where it stands."""

import sys
from typing import Any

from relay.cli.council.round_progress import coverage
from relay.cli.output import moment, print_json, say, say_document, warn
from relay.cli.participant.actor import command
from relay.cli.participant.printer import marking
from relay.cli.participant.wait import give_up
from relay.client import Council, NotFound, Participant, RelayError
from relay.client.shapes import Step

_RULINGS = {
    "awaiting": ", which awaits a ruling",
    "refused": ", which was refused",
    "lapsed": ", with no ruling",
}


def summary(council: Council) -> str:
    if council.has_ended:
        return (
            f"Council {council.council_id} has ended: {council.outcome}{', cancelled' * council.cancelled}."
        )
    return f"Council {council.council_id} is running, at {council.last_step}."


def _finished(step: Step) -> str:
    move = step.move and f", with the move {step.move.kind}{_RULINGS.get(step.move.state, '')}"
    # The council may well go on, which "blocked" would deny.
    outcome = "no answer" if step.outcome == "blocked" and step.round_id else step.outcome
    return f"{step.name}.{step.revision}: {outcome}{move or ''}"


def _lines(me: Participant, council: Council) -> list[str]:
    lines = [_finished(step) for step in council.steps if step.outcome]
    if round := council.open_round:
        is_own = round.council_id == council.council_id
        thinking = ", ".join(seat.title for seat in round.members if seat.status == "owed")
        lines.append(
            f"{council.last_step if is_own else round.title}: {coverage(round)}, until "
            f"{moment(round.deadline_at)}.{f' Still thinking: {thinking}' if thinking else ''}"
        )
    if gate := council.gate:
        approve = command(me, f"approve {council.council_id} --request {gate.request_entry_id}")
        lines.append(
            f"A person who moderates must rule on #{gate.request_entry_id} by {moment(gate.deadline_at)}: "
            f"{approve}, or with --refuse."
        )
    if council.paused:
        lines.append(f"The room is paused, which holds the next step. {command(me, 'resume')} ends that.")
    return lines


def follow(me: Participant, council_id: int, timeout: int | None, *, introduce: bool = False) -> Council:
    """Tell of each change on stderr, and give the council as it last was."""
    sys.stdout.flush()
    before: list[str] = []
    for council in me.councils.follow(council_id, timeout):
        if introduce:
            skip = f" {command(me, f'skip {council_id} NAME')} goes on without a member."
            warn(summary(council) + ("" if council.has_ended else skip))
            introduce = False
        lines = _lines(me, council)
        warn(*(line for line in lines if line not in before))
        before = lines
    return council


def as_json(council: Council) -> dict[str, Any]:
    steps = [{"outcome": None, **step.json} for step in council.steps]
    return {"outcome": None, "brief": None, **council.json, "steps": steps}


def print_brief(brief: str) -> None:
    say_document(brief.encode().removesuffix(b"\n").split(b"\n"))


def show(me: Participant, council: Council, in_json: bool, result: dict[str, Any] | None = None) -> None:
    """Its brief, or else how far it is. `result` is its JSON, where that is not the relay's."""
    with marking(me, council if council.brief else ()):
        if in_json:
            print_json(result or as_json(council))
        elif council.brief:
            print_brief(council.brief)
        else:
            say(summary(council), *(f"  {line}" for line in _lines(me, council)))


def show_when_ended(me: Participant, council_id: int, timeout: int | None, in_json: bool) -> None:
    again = f"Run {command(me, f'councils {council_id} --wait')}, and do not ask again."
    try:
        council = follow(me, council_id, timeout, introduce=True)
    except NotFound:
        raise
    except RelayError as error:
        error.add_note(again)
        raise
    except KeyboardInterrupt:
        warn(f"relay: Council {council_id} goes on. {again}")
        raise
    show(me, council, in_json)
    if not council.has_ended:
        give_up(f"Council {council_id} has not ended in {timeout} s. {again}")
