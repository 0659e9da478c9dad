"""`relay rounds`, `decisions` and `brief`."""

from typing import Annotated

import typer

from relay.cli.council import round_progress
from relay.cli.council.options import MORE, RoundOrCouncil, Wait, is_council
from relay.cli.output import AsJson, moment, print_json, report, say, say_document, say_indented
from relay.cli.participant.actor import AsName, InRoom, chosen
from relay.cli.participant.options import Limit, Timeout, entry_number
from relay.cli.participant.printer import as_page, first
from relay.client import Round


def rounds(
    round_id: Annotated[
        int | None, typer.Argument(parser=entry_number, metavar="N", help="Show this round.")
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
    me = chosen(room, name)
    if round_id is None:
        found, has_more = first(me.rounds.list(), limit)
        report(
            as_page(found, has_more),
            as_json,
            *[*map(_line, found), *[MORE] * has_more] or ["No rounds yet."],
        )
    elif waits:
        round_progress.show_when_ended(me, me.rounds.get(round_id), timeout, as_json)
    else:
        round_progress.show(me, me.rounds.get(round_id), as_json)


def _line(round: Round) -> str:
    facts = [f"#{round.round_id} {round.convener_title}", round_progress.coverage(round)]
    if round.revision > 1:
        facts.append(f"revision {round.revision}")
    if round.request_entry_id:
        facts.append("awaits approval")
    if round.decision_entry_id:
        facts.append("decided")
    return " | ".join([*facts, round.title])


def decisions(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDS]...", help="All must be found.")
    ] = None,
    limit: Limit = 20,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """List or search the decisions and councils' advice, newest first."""
    found, has_more = first(chosen(room, name).rounds.decisions(" ".join(words) if words else None), limit)
    if as_json or not found:
        report(as_page(found, has_more), as_json, "No decisions found.")
        return
    for each in found:
        heading = f"#{each.entry_id} {each.author_title} | {moment(each.created_at)}"
        status = " | advice, not decided" if each.advice else " | superseded" * each.superseded
        subject = "council" if each.council_id else "thread" if each.on_thread else "round"
        say(f"{heading} | {subject} {each.round_id}{status}")
        say(f"  Title: {each.title}")
        say_indented(each.decision)
        if each.dissent:
            say("  Dissent:")
            say_indented(each.dissent)
        say("")
    if has_more:
        say(MORE)


def brief(
    round_id: RoundOrCouncil, room: InRoom = None, name: AsName = None, as_json: AsJson = False
) -> None:
    """Print a round or a council as Markdown, with its answers and its result."""
    me = chosen(room, name)
    markdown = (me.councils if is_council(me, round_id) else me.rounds).brief(round_id)
    if as_json:
        print_json({"markdown": markdown})
    else:
        say_document(markdown.encode().removesuffix(b"\n").split(b"\n"))
