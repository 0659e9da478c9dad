"""`relay read` and `relay inbox`."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

import typer

from relay.cli.output import AsJson, say
from relay.cli.participant import unread
from relay.cli.participant.choosing import AsName, InRoom
from relay.cli.participant.options import InThread, Limit
from relay.cli.participant.session import Participant
from relay.cli.participant.showing import show
from relay.cli.participant.unread import PAGE, Unread


def read(
    thread: InThread = None,
    last: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="The latest N, read or not.")
    ] = None,
    limit: Limit = PAGE,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print what you have not read, oldest first, or a whole thread."""
    me = Participant.chosen(room, name)
    if thread is None and last is None:
        print_unread(me, unread.find(me, limit), as_json)
        return
    thread_id = None if thread is None else me.entry(thread)["thread_id"]
    if last is None:
        entries, has_more = list(unread.upward(me, 0, thread_id)), False
    else:
        latest = list(islice(downward(me, "entries", thread_id=thread_id), last + 1))
        entries, has_more = latest[:last][::-1], len(latest) > last
    show(me, entries, as_json, has_more=has_more, empty="Nothing has been said yet.")
    unread.mark(me, entries)


def downward(
    me: Participant, listing: str, before: int | None = None, key: str = "entry_id", **query: Any
) -> Iterator[Any]:
    while True:
        page = me.get(f"{me.beyond}/{listing}", before=before, limit=PAGE, **query)
        yield from page["entries"]
        if not page["has_more"]:
            return
        before = page["entries"][-1][key]


def print_unread(me: Participant, found: Unread, as_json: bool) -> None:
    show(me, found.entries, as_json, has_more=found.has_more, empty="Nothing new.")
    if found.has_more and not as_json:
        say(f"There is more. Run {me.command('read')}.")
    unread.mark(me, found.entries, through=found.through)


def inbox(limit: Limit = PAGE, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Print the questions that you owe a reply, and unread messages addressed to you."""
    me = Participant.chosen(room, name)
    owed = {entry["entry_id"] for entry in me.get(f"{me.path}/pending", session_id=me.session_id)}
    fresh = {entry["entry_id"] for entry in islice(unread_pings(me), limit + 1)}
    # Unread ones come first, so that questions left open cannot hide them for good.
    chosen = [*sorted(fresh), *sorted(owed - fresh)]
    entries = [me.entry(entry_id) for entry_id in sorted(chosen[:limit])]
    has_more = len(chosen) > limit
    show(me, entries, as_json, has_more=has_more, empty="Nothing is waiting for you.")
    if has_more and not as_json:
        say("There is more. Raise --limit to see it.")
    if owed and not as_json:
        say(f"Answer with {me.command('reply N TEXT')}.")
    unread.mark(me, entries)


def unread_pings(me: Participant) -> Iterator[Any]:
    page: Any = {"after": me.saved.position, "has_more": True}
    while page["has_more"]:
        page = me.get(f"{me.path}/inbox", session_id=me.session_id, after=page["after"], limit=PAGE)
        yield from (entry for entry in page["entries"] if unread.is_unread(me, entry))
