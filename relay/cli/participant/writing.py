"""`relay post`, `ask` and `reply`."""

import sys
from typing import Annotated, Any

import typer

from relay import naming
from relay.cli.output import AsJson, print_json, report, say, warn
from relay.cli.participant import unread, waiting
from relay.cli.participant.choosing import AsName, InRoom
from relay.cli.participant.options import LARGEST_ID, TO, InThread, Kind, Timeout, Title
from relay.cli.participant.sending import send, writer
from relay.cli.participant.session import Participant
from relay.cli.participant.showing import OPEN_STATES, Printer
from relay.cli.participant.text import FromFile, Text, message
from relay.errors import CommandError


def _placed(me: Participant, to: list[str] | None, thread: int | None, title: str | None) -> dict[str, Any]:
    if thread is not None and title is not None:
        raise CommandError("Only a new thread has a title. Leave out --title or --thread.")
    return {
        "ping": naming.resolve(to, me.sessions(), me.session_id) if to else None,
        "thread_id": None if thread is None else me.entry(thread)["thread_id"],
        "title": title,
    }


def _posted(me: Participant, entry: Any) -> str:
    answering = f", answering #{entry['reply_to']}" if "reply_to" in entry else ""
    return f"Posted #{entry['entry_id']} as {me.name} in {me.room.name}{answering}."


def post(
    text: Text = None,
    file: FromFile = None,
    to: Annotated[list[str] | None, TO] = None,
    thread: InThread = None,
    title: Title = None,
    kind: Annotated[
        Kind | None, typer.Option(help="Default: coordination with --to, else informational.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Post even with unread messages.")] = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Say something. It is refused while you have unread messages."""
    content = message(text, file)
    me = writer(room, name)
    kind = kind or (Kind.COORDINATION if to else Kind.INFORMATIONAL)
    entry = send(
        me,
        ["post", content, kind, to, thread, title],
        lambda: {"content": content, "kind": kind} | _placed(me, to, thread, title),
        guarded=not force,
    )
    report(entry, as_json, _posted(me, entry))


def ask(
    to: Annotated[list[str], TO],
    text: Text = None,
    file: FromFile = None,
    thread: InThread = None,
    title: Title = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for every answer, and print them.")] = False,
    timeout: Timeout = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Ask a question that its recipients must answer."""
    content = message(text, file)
    me = writer(room, name)
    asking = {"content": content, "kind": Kind.COORDINATION, "reply_required": True}
    question = send(me, ["ask", content, to, thread, title], lambda: asking | _placed(me, to, thread, title))
    if not as_json:
        say(_posted(me, question))
    if wait or timeout is not None:
        _print_answers(me, question, timeout, as_json)
        return
    if as_json:
        print_json(question)
    if absent := _in_state(question, "unavailable"):
        warn(f"relay: No answer will come from {Printer(me).names(absent)}: not available.")


def _in_state(question: Any, *states: str) -> list[str]:
    return [reply["session_id"] for reply in question["replies"] if reply["state"] in states]


def _print_answers(me: Participant, question: Any, timeout: int | None, as_json: bool) -> None:
    sys.stdout.flush()  # The question's id is out before the wait begins.
    try:
        question = waiting.until_answered(me, question, timeout)
    except CommandError as error:
        error.add_note(f"The question was posted, as #{question['entry_id']}. Do not ask it again.")
        raise
    answer_ids = sorted(reply["reply_entry_id"] for reply in question["replies"] if "reply_entry_id" in reply)
    answers, printer = [me.entry(entry_id) for entry_id in answer_ids], Printer(me)
    if as_json:
        print_json(question | {"answers": answers})
    else:
        printer.entries(answers)
    unread.mark(me, answers)
    if owing := _in_state(question, *OPEN_STATES):
        waiting.give_up(
            f"No answer from {printer.names(owing)} in {timeout} s. #{question['entry_id']} stays open: "
            f"run {me.command('wait --to-me')}."
        )
    if absent := _in_state(question, "unavailable", "interrupted"):
        raise CommandError(f"No answer will come from {printer.names(absent)}: not available.")


def reply(
    entry_id: Annotated[int, typer.Argument(min=1, max=LARGEST_ID, metavar="N", help="The entry's number.")],
    text: Text = None,
    file: FromFile = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Answer entry N, in its thread and to its author."""
    content = message(text, file)
    me = writer(room, name)
    request = me.entry(entry_id)
    if request["author_session_id"] == me.session_id:
        raise CommandError(
            f"#{entry_id} is your own. Add to it with {me.command(f'post --thread {entry_id}')}."
        )
    request = _latest_question(me, request)
    here = any(each["session_id"] == request["author_session_id"] for each in me.sessions())
    answer = {"content": content, "kind": Kind.COORDINATION} | _answering(me, request, here)
    entry = send(me, ["reply", entry_id, content], lambda: answer)
    report(entry, as_json, _posted(me, entry))
    if not here:
        cause = "has gone" if "author_machine_name" in request else "is the relay"
        warn(f"relay: The author of #{entry_id} {cause}, so this is just posted in its thread.")


def _latest_question(me: Participant, request: Any) -> Any:
    """Someone who answers a round by its number means its open revision."""
    if request["entry_id"] == request["thread_id"] and request.get("reply_required"):
        rounds = me.get(f"{me.beyond}/rounds", before=request["entry_id"] + 1, limit=1)["entries"]
        for round in rounds:
            if round["round_id"] == request["entry_id"] and round["state"] == "open":
                return me.entry(round["entry_id"])
    return request


def _answering(me: Participant, request: Any, author_is_here: bool) -> dict[str, Any]:
    ping = [request["author_session_id"]] if author_is_here else None
    # The protocol takes `reply_to` only from someone who was pinged, and never for a reply.
    if me.session_id not in request["ping"] or "reply_to" in request:
        return {"thread_id": request["thread_id"], "ping": ping}
    # The relay addresses a first answer by itself, but not a second.
    first = any(
        each["session_id"] == me.session_id and each["state"] != "replied"
        for each in request.get("replies", ())
    )
    return {"reply_to": request["entry_id"], "ping": None if first else ping}
