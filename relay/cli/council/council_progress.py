"""Waiting for a council, and printing where it stands."""

import sys
import threading
from collections.abc import Collection, Iterator
from textwrap import shorten
from typing import Any

from relay.cli.council.round_progress import coverage
from relay.cli.output import moment, print_json, say, say_document, warn
from relay.cli.participant.actor import command
from relay.cli.participant.printer import marking
from relay.cli.participant.wait import give_up
from relay.client import Council, NotFound, Participant, RelayError
from relay.client.shapes import Step
from relay.shared.usage import Failure

_RULINGS = {
    "awaiting": ", which awaits a ruling",
    "refused": ", which was refused",
    "lapsed": ", with no ruling",
}

# For a member that somebody else runs.
_REMEDIES: dict[Failure, str] = {
    "not_signed_in": "Ask its owner to sign it in, or to set its key.",
    "out_of_credit": "Ask its owner to add credit, or to run another model.",
    "rate_limited": "Ask it again later.",
    "untrusted_folder": "Ask its owner to open the agent in its folder once, and trust that.",
    "too_long": "Send less, or ask a model with a larger context.",
    "cut_off": "Ask for a shorter answer.",
    "timed_out": "Ask its owner to allow it more time.",
    "other": "Its owner's log says why.",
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


def _failures(council: Council, leave_out: Collection[str]) -> Iterator[str]:
    for seat in council.seats:
        for each in () if seat.name in leave_out else seat.failures:
            remedy = f" {_REMEDIES[each.failure]}" if each.failure else ""
            yield f"{seat.name} did not answer {each.step}: {shorten(each.reason, 300)}{remedy}"


def _lines(
    me: Participant, council: Council, own_seats: Collection[str] = (), queueing: Collection[str] = ()
) -> list[str]:
    lines = [*_failures(council, own_seats), *(_finished(step) for step in council.steps if step.outcome)]
    if round := council.open_round:
        is_own = round.council_id == council.council_id
        owing = [seat.title for seat in round.members if seat.status == "owed"]
        groups = {
            "Still thinking": [each for each in owing if each not in queueing],
            "Queueing for a busy host": [each for each in owing if each in queueing],
        }
        states = ". ".join(f"{state}: {', '.join(names)}" for state, names in groups.items() if names)
        lines.append(
            f"{council.last_step if is_own else round.title}: {coverage(round)}, until "
            f"{moment(round.deadline_at)}. {states}".rstrip()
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


class Progress:
    """Tells of each change on stderr. The seats of this command say their own failures, in more words."""

    def __init__(self, me: Participant) -> None:
        self._me = me
        self._council: Council | None = None
        self._told: list[str] = []
        self._queueing: set[str] = set()
        # Seats run in threads.
        self._lock = threading.Lock()
        self.own_seats: Collection[str] = ()

    def follow(self, council_id: int, timeout: int | None, *, introduce: bool = False) -> Council:
        """Give the council as it last was."""
        sys.stdout.flush()
        try:
            for council in self._me.councils.follow(council_id, timeout):
                if introduce:
                    skip = f" {command(self._me, f'skip {council_id} NAME')} goes on without a member."
                    warn(summary(council) + ("" if council.has_ended else skip))
                    introduce = False
                with self._lock:
                    self._council = council
                    self._tell()
        finally:
            self._council = None
        return council

    def queueing(self, name: str, is_queued: bool) -> None:
        with self._lock:
            (self._queueing.add if is_queued else self._queueing.discard)(name)
            self._tell()

    def _tell(self) -> None:
        if council := self._council:
            lines = _lines(self._me, council, self.own_seats, self._queueing)
            warn(*(line for line in lines if line not in self._told))
            self._told = lines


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
        council = Progress(me).follow(council_id, timeout, introduce=True)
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
