"""`relay council --follow`: what a further question takes over from an earlier council."""

from pathlib import Path
from typing import Any, NamedTuple

from relay.cli.council import agendas, saved
from relay.cli.council.council_list import council_number
from relay.cli.council.line_up import LineUp
from relay.cli.output import warn
from relay.cli.participant.actor import chosen
from relay.client import Participant


class Earlier(NamedTuple):
    line_up: LineUp
    # For `Councils.open`.
    terms: dict[str, Any]
    # None for a saved council.
    me: Participant | None


def earlier(typed: str, room: str | None, name: str | None) -> Earlier:
    number = council_number(typed, room)
    if isinstance(number, str):
        kept = saved.read(number)
        if any(each.is_agent for each in kept.line_up.routes) and not Path.cwd().is_relative_to(kept.folder):
            warn(f"relay: {number} was held in {kept.folder}. Its agents now read this folder instead.")
        return Earlier(_for_a_question(kept.line_up), {"earlier_brief": kept.advice}, None)
    me = chosen(room, name)
    council = me.councils.get(number)
    line_up = saved.remembered(me, number) or LineUp.of([], {"agenda": council.preset or agendas.DEFAULT})
    if not line_up.routes:
        # The relay knows these members better than by the names that were typed.
        line_up = line_up._replace(to=[], roles={}, lenses={})
    return Earlier(_for_a_question(line_up), {"follows": number}, me)


def _for_a_question(line_up: LineUp) -> LineUp:
    """A question about a review has no change in which to find faults."""
    is_review = agendas.read(line_up.agenda).preset == "review"
    return line_up._replace(agenda=agendas.DEFAULT) if is_review else line_up
