"""`relay read` and `relay inbox`."""

import sys
from typing import Annotated

import typer

from relay.cli.output import AsJson, counted
from relay.cli.participant.actor import AsName, InRoom, command, reader
from relay.cli.participant.options import InThread, entry_number, moment_since
from relay.cli.participant.printer import first, show
from relay.client import Participant, Unread
from relay.client.calls import PAGE
from relay.shared.task_standing import gives_work


def read(
    thread: InThread = None,
    last: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="The latest N, read or not.")
    ] = None,
    start: Annotated[
        int | None,
        typer.Option("--from", parser=entry_number, metavar="N", help="From entry N, read or not."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="From 8h ago, or a date in UTC, read or not.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="Print at most this many. Unread: 50.")
    ] = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print what you have not read, oldest first, or print again."""
    again = start is not None or since is not None
    if again and last is not None:
        raise typer.BadParameter("give --last, or --from and --since, but not both.")
    moment, me = None if since is None else moment_since(since), reader(room, name)
    if not again and thread is None and last is None:
        print_unread(me, me.unread(limit=limit or PAGE, during_pause=True), as_json)
        return
    if last is None:
        history = me.room.transcript(
            thread=thread, after=(start or 1) - 1, since=moment, expected=limit and limit + 1
        )
        entries, has_more = first(history, limit)
    else:
        last = min(last, limit or last)
        entries, has_more = first(
            me.room.transcript(thread=thread, newest_first=True, expected=last + 1), last
        )
        entries.reverse()
    more = [f"There is more. Add --from {entries[-1].entry_id + 1}."] if has_more and last is None else []
    empty = f"Nothing has been said {'since' if again else 'yet'}."
    show(me, entries, as_json, has_more, empty, more, thread=thread)


def print_unread(me: Participant, found: Unread, as_json: bool) -> None:
    more = [f"There is more. Run {command(me, 'read')}."] if found.has_more else []
    show(me, found.entries, as_json, found.has_more, "Nothing new.", more)


def inbox(
    limit: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="Print at most this many. Default: 50.")
    ] = None,
    owed: Annotated[
        bool, typer.Option("--owed", help="Only the questions that you owe, and all of them.")
    ] = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print the questions that you owe a reply, and unread messages addressed to you."""
    me = reader(room, name)
    found = me.unread("owed", limit=limit or sys.maxsize) if owed else me.unread("inbox", limit=limit or PAGE)
    notes = ["There is more. Raise --limit to see it."] * found.has_more
    shown = sum(
        reply.session_id == me.session_id and reply.is_open
        for each in found.entries
        for reply in each.replies
    )
    if (hidden := len(found.owed) + found.more_owed - shown) > 0:
        notes.append(
            f"Not shown: {counted(hidden, 'question')} that you owe. Run {command(me, 'inbox --owed')}."
        )
    # An offer of a task says how it is answered.
    if set(found.owed) - {each.entry_id for each in found.entries if gives_work(each.json)}:
        notes.append(f"Answer with {command(me, 'reply N TEXT')}.")
    debts = {"owed": found.owed, "more_owed": found.more_owed} if found.owed else {}
    empty = "You owe no reply." if owed else "Nothing is waiting for you."
    show(me, found.entries, as_json, found.has_more, empty, notes, debts)
