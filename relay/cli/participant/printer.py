"""Entries as text. Only a heading starts at the margin, so content cannot pass for another entry."""

import io
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from typing import TypeVar

import typer

from relay.cli import pipe
from relay.cli.output import moment, print_json, say, say_indented, warn
from relay.cli.participant.actor import command
from relay.cli.participant.task_text import Advice, for_holder
from relay.client import Busy, Council, Message, Participant, Recipient, Round, Session, Unreachable
from relay.client.shapes import Shape
from relay.server.messages.entries.text import title_from
from relay.shared.task_standing import gives_work, without_directions

T = TypeVar("T")

_MOST_NAMED = 5


def first(items: Iterable[T], limit: int | None) -> tuple[list[T], bool]:
    """Up to `limit` items, and whether there are more."""
    found = list(islice(items, limit and limit + 1))
    return found[:limit], len(found) > (limit or len(found))


def as_page(items: Sequence[Shape], has_more: bool) -> dict[str, object]:
    return {"entries": [each.json for each in items], "has_more": has_more}


def listed(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def attention(who: Session | Recipient) -> str:
    return f"away since {moment(who.away_since)}" if who.away_since else who.attention or ""


def progress(recipient: Recipient) -> str:
    """A recipient, with what is known of it. Of a gateway's reading, nothing is."""
    if recipient.state == "replied":
        known = "answered"
    elif recipient.decline_entry_id:
        known = f"declined in #{recipient.decline_entry_id}"
    elif not recipient.is_open:
        known = "not available" if recipient.state == "unavailable" else "no longer asked"
    else:
        known = {True: "read", False: "not read yet", None: ""}[recipient.has_read]
    return (recipient.title or "someone who has left") + (f" ({known})" if known else "")


class Printer:
    def __init__(self, me: Participant) -> None:
        self._me, self._advice = me, Advice(me)
        self._names = {me.session_id: "you"}

    def names(self, session_ids: Sequence[str]) -> str:
        own = self._me.session_id
        if any(each not in self._names for each in session_ids):
            present = self._me.extras.get("names")
            if present is None:
                present = {session.session_id: session.title for session in self._me.room.sessions()}
            self._names = (
                dict.fromkeys(session_ids, "someone who is not here") | self._names | present | {own: "you"}
            )
        return listed([self._names[each] for each in sorted(session_ids, key=lambda each: each != own)])

    def heading(self, entry: Message) -> str:
        facts = [f"#{entry.entry_id} {entry.author_display_name}", str(moment(entry.created_at))]
        if entry.ping:
            facts[0] += f" to {self.names(entry.ping)}"
        if entry.thread_id != entry.entry_id:
            facts.append(f"thread {entry.thread_id}")
        if entry.reply_to:
            facts.append(f"answers #{entry.reply_to}")
        if entry.kind == "complain":
            facts.append("complaint")
        owing = [reply.session_id for reply in entry.replies if reply.is_open]
        if self._me.session_id in owing:
            facts.append("you owe a reply")
        elif owing:
            facts.append(f"awaits {self.names(owing)}")
        return " | ".join(facts)

    def entries(self, entries: Iterable[Message]) -> None:
        for entry in entries:
            say(self.heading(entry), *self._advice.on(entry))
            if entry.title not in (None, title_from(entry.content)):
                say(f"  Title: {entry.title}")
            say_indented(without_directions(entry.json) if gives_work(entry.json) else entry.content)
            say(*self._answer_to_task(entry), "")

    def _answer_to_task(self, entry: Message) -> list[str]:
        is_owed = any(each.is_open and each.session_id == self._me.session_id for each in entry.replies)
        if not (is_owed and entry.event and gives_work(entry.json)):
            return []
        words = for_holder(entry.thread_id, "working" if entry.event.type == "task.returned" else "offered")
        return [f"Answer with {' or '.join(command(self._me, each) for each in words)}."]


@contextmanager
def marking(
    me: Participant,
    shown: Sequence[Message] | Round | Council,
    *,
    stream: bool = False,
    thread: int | None = None,
) -> Iterator[None]:
    """What the block prints shows `shown`, which is read once the output's reader has taken it all.

    A `stream` waits for a slow reader, and ends the command when that has gone.
    """
    if not shown:
        yield
        return
    with redirect_stdout(io.StringIO()) as printed:
        yield
    if not pipe.deliver(printed.getvalue(), patient=stream):
        _remark("The output was not read to its end, so nothing in it was marked as read.")
        if stream:
            raise typer.Exit
        return
    if isinstance(shown, Sequence) and pipe.is_piped() and not stream:
        # A filter may take them all and drop some, and nothing here can tell.
        read = f"read --thread {thread}" if thread else "read"
        again = command(me, f"{read} --from {min(each.entry_id for each in shown)}")
        _remark(f"To see these again, run {again}.")
    try:
        me.mark_read(shown)
    except (Busy, Unreachable) as error:
        _remark(f"{error} These messages stay unread.")


def _remark(line: str) -> None:
    try:
        warn(f"relay: {line}")
    except ConnectionError:  # With `2>&1`, it is the same pipe.
        pipe.discard(sys.stderr.fileno())


def show(
    me: Participant,
    entries: Sequence[Message],
    as_json: bool,
    has_more: bool,
    empty: str,
    notes: Sequence[str],
    facts: Mapping[str, object] | None = None,
    thread: int | None = None,
) -> None:
    """Print entries, which are then read. `notes` follow them as text, and `facts` as JSON."""
    with marking(me, entries, thread=thread):
        if as_json:
            print_json({"entries": [*map(Advice(me).json, entries)], "has_more": has_more, **(facts or {})})
        elif entries:
            Printer(me).entries(entries)
            say(*notes)
        else:
            say(empty)
