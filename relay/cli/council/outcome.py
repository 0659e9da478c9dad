"""Waiting for a round, and printing where it stands."""

import sys
from typing import Any

from relay.cli.output import moment, print_json, say
from relay.cli.participant import unread, waiting
from relay.cli.participant.session import Participant
from relay.cli.participant.showing import OPEN_STATES, Printer, full_name
from relay.errors import CommandError


def path_of(me: Participant, round_id: int) -> str:
    return f"{me.beyond}/rounds/{round_id}"


def coverage(round: Any) -> str:
    answered = sum(seat["state"] == "replied" for seat in round["members"])
    return f"{round.get('outcome', 'open')}, {answered} of {len(round['members'])} answered"


def summary(round: Any) -> str:
    revision = f", revision {round['revision']}," if round["revision"] > 1 else ""
    if round["state"] == "open":
        state = f"{coverage(round)}, until {moment(round['deadline_at'])}"
    else:
        state = f"closed: {coverage(round)}"
    request = (
        f" A revisit awaits approval: #{round['request_entry_id']}." if "request_entry_id" in round else ""
    )
    return f"Round {round['round_id']}{revision} is {state}.{request}"


def _seat(seat: Any) -> str:
    if "reply_entry_id" in seat:
        excess = f", over the limit at {seat['words']} words" if seat.get("over_limit") else ""
        return f"answered in #{seat['reply_entry_id']}{excess}"
    if seat["state"] == "replied":
        return "answered, sealed"
    if seat["state"] in OPEN_STATES:
        return "owes an answer"
    return "skipped" if seat["skipped"] else f"no answer ({seat['state']})"


def show(me: Participant, round: Any, as_json: bool) -> None:
    ids = sorted(seat["reply_entry_id"] for seat in round["members"] if "reply_entry_id" in seat)
    answers = [me.entry(entry_id) for entry_id in ids]
    superseded = _superseded(me, round)
    if as_json:
        print_json(round | {"answers": answers})
    else:
        say(summary(round), f"  Title: {round['title']}")
        say(*(f"  {full_name(seat)}: {_seat(seat)}" for seat in round["members"]))
        if "decision_entry_id" in round:
            say(f"  The decision is #{round['decision_entry_id']}.")
        say("")
        Printer(me).entries(answers)
    unread.mark(me, answers + superseded)


def _superseded(me: Participant, round: Any) -> list[Any]:
    """The closing entry and the placeholders, which say nothing that the outcome and the answers do not."""
    if round["state"] == "open":
        return []
    closing = round["closing_entry_id"]
    return [
        entry
        for entry in unread.upward(me, round["entry_id"], round["round_id"])
        if entry["entry_id"] == closing
        or (round["sealed"] and entry.get("reply_to") == round["entry_id"] and entry["entry_id"] < closing)
    ]


def _is_awaited(round: Any) -> bool:
    return round["state"] == "open" or "request_entry_id" in round


def show_when_closed(me: Participant, round: Any, timeout: int | None, as_json: bool) -> None:
    """It also waits for a revisit's approval. A close, an approval and a refusal each append an entry."""
    sys.stdout.flush()  # The round's id is out before the wait begins.
    round_id, before = round["round_id"], round
    again = f"Run {me.command(f'rounds {round_id} --wait')}, and do not ask again."
    try:
        if _is_awaited(round):
            for _ in waiting.arrivals(me, round["entry_id"], timeout):
                round = me.get(path_of(me, round_id))
                if not _is_awaited(round):
                    break
    except CommandError as error:
        error.add_note(again)
        raise
    if "request_entry_id" in before and not _is_awaited(round) and round["revision"] == before["revision"]:
        raise CommandError(f"A moderator refused to revisit round {round_id}. It stays closed.")
    show(me, round, as_json)
    if _is_awaited(round):
        waiting.give_up(f"Round {round_id} has not ended in {timeout} s. {again}")


def conclude(me: Participant, round: Any, wait: bool, timeout: int | None, as_json: bool) -> None:
    """How a command that has asked something ends."""
    waits = wait or timeout is not None
    if not as_json and (_is_awaited(round) or not waits):
        say(summary(round))
    if waits:
        show_when_closed(me, round, timeout, as_json)
    elif as_json:
        print_json(round)
