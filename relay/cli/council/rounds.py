"""`relay round`, `skip`, `revisit`, `approve` and `decide`."""

import sys
from typing import Annotated, Any

import typer

from relay.agents.current_window import surrounding
from relay.agents.inside_agent import is_inside_agent
from relay.cli.council import council_progress
from relay.cli.council.options import RoundId, RoundOrCouncil, Wait, is_council, seconds
from relay.cli.council.round_progress import conclude, summary
from relay.cli.output import AsJson, report
from relay.cli.participant.actor import AsName, InRoom, chosen, command
from relay.cli.participant.options import TO, Timeout, Title, entry_number
from relay.cli.participant.send_once import once
from relay.cli.participant.text import Attach, FromFile, Text, with_files, without_files
from relay.shared.errors import CommandError


def round(
    to: Annotated[list[str], TO],
    text: Text = None,
    file: FromFile = None,
    attach: Attach = None,
    sealed: Annotated[bool, typer.Option("--sealed", help="Hide every answer until the close.")] = False,
    wait: Wait = False,
    timeout: Timeout = None,
    deadline: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="How long members have: 90s, 2h, up to 7d. Default: 10m."),
    ] = None,
    max_words: Annotated[
        int | None, typer.Option(min=1, max=100_000, metavar="N", help="Flag longer answers.")
    ] = None,
    revisits: Annotated[
        int | None,
        typer.Option(min=0, max=10, metavar="N", help="How often it may be asked again. Default: 1."),
    ] = None,
    needs_approval: Annotated[
        bool, typer.Option("--needs-approval", help="A moderator must approve each revisit.")
    ] = False,
    title: Title = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Ask several members one question. You are pinged once, when it closes."""
    content, files = with_files(text, file, attach, is_question=True)
    terms: dict[str, Any] = {
        "deadline_seconds": None if deadline is None else seconds(deadline),
        "content": content,
        "title": title,
        "sealed": sealed,
        "max_words": max_words,
        "max_revisits": revisits,
        "revisit_needs_approval": needs_approval,
    }
    me = chosen(room, name)
    at_terminal = bool(sys.stdin and sys.stdin.isatty()) and not is_inside_agent()
    with once(me, "round", terms, to, attach=files) as attempt:
        opened = attempt.ask(
            lambda key: me.rounds.open(to=to, attach=attempt.files, key=key, by_person=at_terminal, **terms)
        )
        conclude(me, opened, wait, timeout, as_json)


def skip(
    round_id: RoundOrCouncil,
    member: Annotated[str, typer.Argument(metavar="NAME", help="One of the round's members.")],
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Stop waiting for a member. For the convener or a moderator."""
    me = chosen(room, name)
    if is_council(me, round_id):
        council = me.councils.skip(round_id, member)
        report(council.json, as_json, f"Skipped. {council_progress.summary(council)}")
        return
    answer = me.rounds.skip(round_id, member)
    report(answer.json, as_json, summary(answer))


def revisit(
    round_id: RoundId,
    reason: Annotated[
        str | None, typer.Argument(metavar="REASON", help="What is new, or - for stdin.")
    ] = None,
    file: FromFile = None,
    wait: Wait = False,
    timeout: Timeout = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Ask a closed round of yours again, with a reason."""
    content, me = without_files(reason, file, is_question=True), chosen(room, name)
    with once(me, "revisit", round_id, {"reason": content}) as attempt:
        if is_council(me, round_id):
            further = command(me, f'council --follow {round_id} "QUESTION"')
            raise CommandError(f"#{round_id} is a council. To ask its members again, run {further}.")
        asked = attempt.ask(lambda key: me.rounds.revisit(round_id, content, key=key))
        conclude(me, asked, wait, timeout, as_json)


def approve(
    round_id: RoundOrCouncil,
    refuse: Annotated[bool, typer.Option("--refuse", help="Refuse it.")] = False,
    request: Annotated[
        int | None,
        typer.Option(parser=entry_number, metavar="N", help="Rule only on the request in entry N."),
    ] = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Allow a round's revisit, as a moderator, or a council's move, as a person who moderates."""
    me, verdict = chosen(room, name), "Refused" if refuse else "Approved"
    if not is_council(me, round_id):
        answer = me.rounds.approve(round_id, refuse=refuse, request=request)
        report(answer.json, as_json, f"{verdict}. {summary(answer)}")
        return
    # An agent's shell can read the machine's credential, and with that give a person's name.
    if surrounding(me.home.folder):
        raise CommandError(
            "An agent cannot rule on a move. A person must run this, in a terminal of their own."
        )
    council = me.councils.approve(round_id, refuse=refuse, request=request)
    report(council.json, as_json, f"{verdict}. {council_progress.summary(council)}")


def decide(
    round_id: Annotated[
        int,
        typer.Argument(parser=entry_number, metavar="N", help="A round, a council or any entry of a thread."),
    ],
    text: Text = None,
    file: FromFile = None,
    dissent: Annotated[str | None, typer.Option(metavar="TEXT", help="Who disagreed, and why.")] = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Record the decision on a thread, a round or a council."""
    content, me = without_files(text, file), chosen(room, name)
    with once(me, "decision", round_id, {"decision": content, "dissent": dissent or None}) as attempt:
        made = attempt.send(lambda key: me.decide(round_id, content, dissent=dissent, key=key))
        shown = made.json
        if made.on_thread:
            advice = f"{command(me, 'decisions')} lists it."
        else:
            advice = f"{command(me, f'brief {made.round_id}')} prints the brief."
            if as_json:
                held = (
                    next(me.councils.follow(made.round_id, 0))
                    if made.council_id
                    else me.rounds.get(made.round_id)
                )
                shown = held.json
        report(
            {**shown, "decision_entry_id": made.entry_id}, as_json, f"Recorded as #{made.entry_id}. {advice}"
        )
