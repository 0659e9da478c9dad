"""`relay rounds`, `decisions` and `brief`."""

from itertools import islice
from typing import Annotated, Any

import typer

from relay.cli.council import outcome
from relay.cli.council.options import RoundId, Wait
from relay.cli.output import AsJson, moment, print_json, report, say, say_document, say_indented
from relay.cli.participant.choosing import AsName, InRoom
from relay.cli.participant.options import LARGEST_ID, Limit, Timeout
from relay.cli.participant.reading import downward
from relay.cli.participant.session import Participant
from relay.errors import CommandError

_MORE = "There are more. Raise --limit to see them."


def rounds(
    round_id: Annotated[
        int | None, typer.Argument(min=1, max=LARGEST_ID, metavar="N", help="Show this round.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    limit: Limit = 20,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """List the rounds, newest first, or show one with its answers."""
    waits = wait or timeout is not None
    if waits and round_id is None:
        raise typer.BadParameter("say which round to wait for: relay rounds N --wait.")
    me = Participant.chosen(room, name)
    if round_id is None:
        found = list(islice(downward(me, "rounds", key="round_id"), limit + 1))
        lines = [*map(_line, found[:limit]), *[_MORE] * (len(found) > limit)] or ["No rounds yet."]
        report({"entries": found[:limit], "has_more": len(found) > limit}, as_json, *lines)
    elif waits:
        outcome.show_when_closed(me, me.get(outcome.path_of(me, round_id)), timeout, as_json)
    else:
        outcome.show(me, me.get(outcome.path_of(me, round_id)), as_json)


def _line(round: Any) -> str:
    facts = [f"#{round['round_id']} {round['convener_title']}", outcome.coverage(round)]
    if round["revision"] > 1:
        facts.append(f"revision {round['revision']}")
    if "request_entry_id" in round:
        facts.append("awaits approval")
    if "decision_entry_id" in round:
        facts.append("decided")
    return " | ".join([*facts, round["title"]])


def decisions(
    words: Annotated[list[str] | None, typer.Argument(metavar="WORDS", help="All must be found.")] = None,
    limit: Limit = 20,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """List or search the decisions, newest first."""
    me = Participant.chosen(room, name)
    found = list(islice(downward(me, "decisions", q=" ".join(words) if words else None), limit + 1))
    if as_json or not found:
        report({"entries": found[:limit], "has_more": len(found) > limit}, as_json, "No decisions found.")
        return
    for each in found[:limit]:
        heading = f"#{each['entry_id']} {each['author_title']} | {moment(each['created_at'])}"
        say(f"{heading} | round {each['round_id']}{' | superseded' if each['superseded'] else ''}")
        say(f"  Title: {each['title']}")
        say_indented(each["decision"])
        if "dissent" in each:
            say("  Dissent:")
            say_indented(each["dissent"])
        say("")
    if len(found) > limit:
        say(_MORE)


def brief(round_id: RoundId, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Print a round as Markdown: question, coverage, answers and decision."""
    me = Participant.chosen(room, name)
    lines = list(me.client.lines(f"{outcome.path_of(me, round_id)}/brief"))
    if b"## Decision\n" not in lines[:-2] or not lines[-1].endswith(b"\n"):
        raise CommandError("The brief was cut short. Try again.")
    if as_json:
        print_json({"markdown": b"".join(lines).decode()})
    else:
        say_document(lines)
