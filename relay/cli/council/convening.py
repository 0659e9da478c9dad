"""`relay round`, `skip`, `revisit`, `approve` and `decide`."""

from functools import partial
from typing import Annotated, Any

import typer

from relay import naming
from relay.cli.council.options import RoundId, Wait, seconds
from relay.cli.council.outcome import conclude, path_of, summary
from relay.cli.output import AsJson, report
from relay.cli.participant.choosing import AsName, InRoom
from relay.cli.participant.options import TO, Timeout, Title
from relay.cli.participant.sending import once, writer
from relay.cli.participant.session import Participant
from relay.cli.participant.text import FromFile, Text, message
from relay.errors import CommandError


def _members(me: Participant, to: list[str]) -> list[str]:
    others = me.sessions()
    members = naming.resolve(to, others, me.session_id)
    if members == "all":
        members = [each["session_id"] for each in others if each["state"] != "idle"]
        members = [each for each in members if each != me.session_id]
    if len(members) < 2:
        raise CommandError("A round needs two or more members. Repeat --to, or use `relay ask` for one.")
    return members


def round(
    to: Annotated[list[str], TO],
    text: Text = None,
    file: FromFile = None,
    sealed: Annotated[bool, typer.Option("--sealed", help="Hide every answer until the close.")] = False,
    wait: Wait = False,
    timeout: Timeout = None,
    deadline: Annotated[
        str, typer.Option(metavar="TIME", help="How long members have: 90s, 10m, 2h, up to 7d.")
    ] = "10m",
    max_words: Annotated[
        int | None, typer.Option(min=1, max=100_000, metavar="N", help="Flag longer answers.")
    ] = None,
    revisits: Annotated[
        int, typer.Option(min=0, max=10, metavar="N", help="How often it may be asked again.")
    ] = 1,
    needs_approval: Annotated[
        bool, typer.Option("--needs-approval", help="A moderator must approve each revisit.")
    ] = False,
    title: Title = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Ask several members one question. You are pinged once, when it closes."""
    terms = {
        "deadline_seconds": seconds(deadline),
        "content": message(text, file),
        "title": title,
        "sealed": sealed,
        "max_words": max_words,
        "max_revisits": revisits,
        "revisit_needs_approval": needs_approval,
    }
    me = writer(room, name)
    opened = once(
        me,
        ["round", terms, to],
        lambda: terms | {"session_id": me.session_id, "members": _members(me, to)},
        partial(me.call, "POST", f"{me.beyond}/rounds"),
    )
    conclude(me, opened, wait, timeout, as_json)


def _as_convener(me: Participant, round_id: int, action: str, **fields: str | None) -> Any:
    post = partial(me.call, "POST", f"{path_of(me, round_id)}/{action}")
    return once(me, [action, round_id, fields], lambda: fields | {"session_id": me.session_id}, post)


def skip(
    round_id: RoundId,
    member: Annotated[str, typer.Argument(metavar="NAME", help="One of the round's members.")],
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Stop waiting for a member. For the convener or a moderator."""
    me = writer(room, name)
    path = path_of(me, round_id)
    answer = me.call("POST", f"{path}/skip", {"member": naming.single(member, me.get(path)["members"])})
    report(answer, as_json, summary(answer))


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
    content = message(reason, file)
    me = writer(room, name)
    conclude(me, _as_convener(me, round_id, "revisit", reason=content), wait, timeout, as_json)


def approve(
    round_id: RoundId,
    refuse: Annotated[bool, typer.Option("--refuse", help="Refuse it. The round stays closed.")] = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Allow the revisit that awaits approval. For moderators."""
    me = Participant.chosen(room, name)
    answer = me.call("POST", f"{path_of(me, round_id)}/{'refuse' if refuse else 'approve'}")
    report(answer, as_json, f"{'Refused' if refuse else 'Approved'}. {summary(answer)}")


def decide(
    round_id: RoundId,
    text: Text = None,
    file: FromFile = None,
    dissent: Annotated[str | None, typer.Option(metavar="TEXT", help="Who disagreed, and why.")] = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Record the decision on a closed round of yours. A later one supersedes it."""
    content = message(text, file)
    me = writer(room, name)
    answer = _as_convener(me, round_id, "decision", decision=content, dissent=dissent or None)
    line = f"Recorded as #{answer['decision_entry_id']}. {me.command(f'brief {round_id}')} prints the brief."
    report(answer, as_json, line)
