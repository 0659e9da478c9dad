"""`relay post`, `ask`, `reply` and `decline`."""

import math
import sys
from functools import partial
from typing import Annotated

import typer

from relay.agents.inside_agent import is_inside_agent
from relay.cli.output import AsJson, print_json, report, say, warn
from relay.cli.participant.actor import AsName, InRoom, chosen, command
from relay.cli.participant.notices import wait_showing_notices
from relay.cli.participant.options import TO, EntryNumber, InThread, Timeout, Title
from relay.cli.participant.printer import Printer, attention, listed, marking, progress
from relay.cli.participant.send_once import once
from relay.cli.participant.text import Attach, FromFile, Text, with_files, without_files
from relay.cli.participant.wait import give_up
from relay.client import Conflict, Entry, Invalid, Participant, Question, Recipient, RelayError, given_key
from relay.client.shapes import Kind
from relay.shared.errors import Cause, Code, CommandError


def _check_title(thread: int | None, title: str | None) -> None:
    if thread is not None and title is not None:
        raise CommandError("Only a new thread has a title. Leave out --title or --thread.")


def _posted(me: Participant, entry: Entry) -> str:
    answering = f", answering #{entry.reply_to}" if entry.reply_to else ""
    return f"Posted #{entry.entry_id} as {me.name} in {me.room.name}{answering}."


def post(
    text: Text = None,
    file: FromFile = None,
    attach: Attach = None,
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
    _check_title(thread, title)
    (content, files), me = with_files(text, file, attach, needs_text=False), chosen(room, name, extras=True)
    # A job that only has a key never reads, and must still be able to report.
    guarded = not force and (not given_key.is_set() or is_inside_agent())
    posting = partial(me.post, content, to or (), thread=thread, title=title, kind=kind, require_read=guarded)
    try:
        with once(me, "post", content, kind, to, thread, title, attach=files) as attempt:
            entry = attempt.send(lambda key: posting(attach=attempt.files, key=key))
            report(entry.json, as_json, _posted(me, entry))
    except Conflict as refusal:
        if refusal.cause != Cause.UNREAD:
            raise
        reading = command(me, f"read --thread {thread}" if thread else "read")
        advice = f"Run {reading} and post again, or add --force."
        raise CommandError(f"Not posted. {refusal.message} {advice}") from None
    # Whoever has just made a room is not yet marked as a person, and would think that they were heard.
    if me.extras.get("no_correction"):
        warn(
            f"relay: Council {thread} will not hear of this, because only a person's post corrects it. "
            "A moderator marks a person with `relay person NAME`."
        )


def ask(
    to: Annotated[list[str], TO],
    text: Text = None,
    file: FromFile = None,
    attach: Attach = None,
    thread: InThread = None,
    title: Title = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for every answer, and print them.")] = False,
    timeout: Timeout = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Ask a question that its recipients must answer."""
    _check_title(thread, title)
    content, files = with_files(text, file, attach, is_question=True, needs_text=False)
    me = chosen(room, name, extras=True)
    with once(me, "ask", content, to, thread, title, attach=files) as attempt:
        question = attempt.ask(
            lambda key: me.ask(content, to, thread=thread, title=title, attach=attempt.files, key=key)
        )
        if not as_json:
            say(_posted(me, question))
        _warn_of_the_away(me)
        if wait or timeout is not None:
            _print_answers(me, question.entry_id, timeout, as_json)
            return
        if as_json:
            print_json(question.json)
    if absent := _absent(me, question):
        warn(f"relay: {absent}")


def _warn_of_the_away(me: Participant) -> None:
    recipients = map(Recipient.read, me.extras["recipients"])
    away = [each for each in recipients if each.state == "pending" and each.attention == "away"]
    if names := listed([f"{each.title} ({attention(each)})" for each in away if not each.notified]):
        warn(f"relay: {names} will not hear this until they are back. It waits for them.")
    if names := listed([f"{each.title} ({attention(each)})" for each in away if each.notified]):
        warn(f"relay: {names} will get a notification.")


def _absent(me: Participant, question: Question) -> str | None:
    gone = [each.session_id for each in question.replies if each.state in ("unavailable", "interrupted")]
    why = "declined, or not available" if question.declines else "not available"
    # As they were called when asked. One who has left since is no longer among the room's names.
    titles = {each["session_id"]: each.get("title") for each in me.extras["recipients"]}
    names = listed([titles.get(each) or "someone who has left" for each in gone])
    return f"No answer will come from {names}: {why}." if gone else None


def _print_answers(me: Participant, entry_id: int, timeout: int | None, as_json: bool) -> None:
    sys.stdout.flush()  # The question's id is out before the wait begins.
    try:
        with me.patiently(math.inf if timeout is None else timeout):
            question = wait_showing_notices(me, entry_id, timeout, as_json)
            said = [*question.answers, *question.declines]
            with marking(me, said):
                if as_json:
                    print_json(question.json)
                else:
                    Printer(me).entries(said)
    except RelayError as error:
        error.add_note(f"The question was posted, as #{entry_id}. Do not ask it again.")
        raise
    if question.is_open:
        owing = listed([progress(each) for each in question.recipients if each.is_open])
        again = command(me, "wait --to-me")
        give_up(f"No answer from {owing} in {timeout} s. #{entry_id} stays open: run {again}.")
    if absent := _absent(me, question):
        raise CommandError(absent)


def reply(
    entry_id: EntryNumber,
    text: Text = None,
    file: FromFile = None,
    attach: Attach = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Answer entry N, in its thread and to its author."""
    (content, files), me = with_files(text, file, attach, needs_text=False), chosen(room, name, extras=True)
    try:
        with once(me, "reply", entry_id, content, attach=files) as attempt:
            entry = attempt.send(lambda key: me.reply(entry_id, content, attach=attempt.files, key=key))
            report(entry.json, as_json, _posted(me, entry))
    except Invalid as refusal:
        if refusal.code == Code.INVALID_REPLY:
            refusal.add_note(f"Run {command(me, f'post --thread {entry_id}')}.")
        raise
    if absent := me.extras.get("absent_author"):
        cause = "has gone" if absent == "gone" else "is the relay"
        warn(f"relay: The author of #{entry_id} {cause}, so this is just posted in its thread.")


def decline(
    entry_id: EntryNumber,
    reason: Annotated[str, typer.Argument(metavar="REASON", help="Why you will not answer, or - for stdin.")],
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Tell the asker of question N that you will not answer it."""
    reason, me = without_files(reason, None), chosen(room, name)
    with once(me, "decline", entry_id, reason) as attempt:
        entry = attempt.send(lambda key: me.decline(entry_id, reason, key=key))
        report(entry.json, as_json, f"Declined #{entry_id} as {me.name} in {me.room.name}.")
