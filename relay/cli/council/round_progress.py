"""Waiting for a round, and printing where it stands."""

import math
import sys

from relay.cli.output import moment, print_json, say
from relay.cli.participant.actor import command
from relay.cli.participant.printer import Printer, marking
from relay.cli.participant.wait import give_up
from relay.client import Participant, RelayError, Round
from relay.client.shapes import Seat
from relay.shared.errors import CommandError

_STATUSES = {
    "owed": "owes an answer",
    "sealed": "answered, sealed",
    "skipped": "skipped",
    "missed_deadline": "no answer by the deadline",
}


def coverage(round: Round) -> str:
    answered = sum(seat.state == "replied" for seat in round.members)
    return f"{round.outcome or 'open'}, {answered} of {len(round.members)} answered"


def summary(round: Round) -> str:
    revision = f", revision {round.revision}," if round.revision > 1 else ""
    if round.state == "open":
        state = f"{coverage(round)}, until {moment(round.deadline_at)}"
    else:
        state = f"closed: {coverage(round)}"
    request = f" A revisit awaits approval: #{round.request_entry_id}." if round.request_entry_id else ""
    return f"Round {round.round_id}{revision} is {state}.{request}"


def _progress(seat: Seat) -> str:
    if seat.status == "answered":
        excess = f", over the limit at {seat.words} words" if seat.over_limit else ""
        return f"answered in #{seat.reply_entry_id}{excess}"
    if seat.reason:
        return f"{'failed' if seat.failure else 'declined'}: {seat.reason}"
    return _STATUSES.get(seat.status, f"no answer ({seat.status})")


def show(me: Participant, round: Round, as_json: bool) -> None:
    with marking(me, round):
        if as_json:
            print_json(round.json)
        else:
            say(summary(round), f"  Title: {round.title}")
            say(*(f"  {seat.display_name}: {_progress(seat)}" for seat in round.members))
            if round.decision_entry_id:
                say(f"  The decision is #{round.decision_entry_id}.")
            say("")
            Printer(me).entries(round.answers)


def show_when_ended(me: Participant, before: Round, timeout: int | None, as_json: bool) -> None:
    """It also waits for a revisit's approval."""
    sys.stdout.flush()  # The round's id is out before the wait begins.
    again = f"Run {command(me, f'rounds {before.round_id} --wait')}, and do not ask again."
    try:
        with me.patiently(math.inf if timeout is None else timeout):
            round = me.rounds.get(before.round_id, timeout=timeout)
            if before.request_entry_id and round.has_ended and round.revision == before.revision:
                raise CommandError(f"A moderator refused to revisit round {round.round_id}. It stays closed.")
            show(me, round, as_json)
    except RelayError as error:
        error.add_note(again)
        raise
    if not round.has_ended:
        give_up(f"Round {round.round_id} has not ended in {timeout} s. {again}")


def conclude(me: Participant, round: Round, wait: bool, timeout: int | None, as_json: bool) -> None:
    """How a command that has asked something ends."""
    waits = wait or timeout is not None
    if not as_json and not (round.has_ended and waits):
        say(summary(round))
    if waits:
        show_when_ended(me, round, timeout, as_json)
    elif as_json:
        print_json(round.json)
