"""`relay wait` and `relay watch`. They hold a request open, and ask again from the same place if it fails."""

import math
import time
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, NoReturn

import typer

from relay.cli.output import AsJson, print_json, say, warn
from relay.cli.participant import home, unread
from relay.cli.participant.choosing import AsName, InRoom
from relay.cli.participant.options import Limit, Timeout
from relay.cli.participant.reading import print_unread
from relay.cli.participant.session import Participant
from relay.cli.participant.showing import OPEN_STATES, Printer
from relay.cli.participant.unread import PAGE

# As timeout(1) has it, so that a script can tell silence from failure.
TIMED_OUT = 124

# Well within the client's timeout.
_HOLD_SECONDS = 20
# No entry announces a resume, or that a recipient has gone, so those are read this often.
_RECHECK_SECONDS = 5


def arrivals(
    me: Participant, after: int, timeout: int | None, hold: int = _HOLD_SECONDS
) -> Iterator[list[Any]]:
    """Pages of the protocol's entries as they come, and an empty one after `hold` quiet seconds."""
    patience = math.inf if timeout is None else timeout
    deadline = time.monotonic() + patience
    me.be_patient(patience)
    while True:
        seconds = math.ceil(max(0, min(hold, deadline - time.monotonic())))
        prefer = {"Prefer": f"wait={seconds}"}
        page = me.call("GET", f"{me.path}/entries", query={"after": after}, headers=prefer)
        yield page["entries"]
        after = page["after"]
        if time.monotonic() >= deadline and not page["has_more"]:
            return
        if not page["entries"]:
            time.sleep(0.1)  # A relay that is stopping answers at once.


def give_up(line: str) -> NoReturn:
    warn(f"relay: {line}")
    raise typer.Exit(TIMED_OUT)


def until_answered(me: Participant, question: Any, timeout: int | None) -> Any:
    """The question as it stands once nobody owes it a reply, or when the time is up."""
    if is_open(question):
        for _ in arrivals(me, question["entry_id"], timeout, _RECHECK_SECONDS):
            question = me.get(f"{me.path}/entries/{question['entry_id']}")
            if not is_open(question):
                break
    return question


def is_open(question: Any) -> bool:
    return any(reply["state"] in OPEN_STATES for reply in question["replies"])


def _horizon(me: Participant) -> float:
    """A pause must hold an agent that waits in a shell, as it holds a gateway's."""
    room = me.get(me.beyond)
    if not room["paused"] or any(
        each["person"] for each in me.sessions() if each["session_id"] == me.session_id
    ):
        return math.inf
    return int(room["paused_after"])


def wait(
    timeout: Timeout = None,
    to_me: Annotated[
        bool, typer.Option("--to-me", help="Wait for a message addressed to you, and print only those.")
    ] = False,
    limit: Limit = PAGE,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Wait until something is unread, and print it."""
    me = Participant.chosen(room, name)
    first = None
    for page in arrivals(me, me.saved.position, timeout, _RECHECK_SECONDS):
        fresh = (
            each
            for each in page
            if unread.is_unread(me, each) and (not to_me or me.session_id in each["ping"])
        )
        first = first or next(fresh, None)
        if first and first["entry_id"] <= (horizon := _horizon(me)):
            print_unread(me, unread.find(me, limit, only_pings=to_me, until=horizon), as_json)
            return
    if as_json:
        print_json({"entries": [], "has_more": False})
    give_up(f"Nothing new{' for you' if to_me else ''} in {timeout} s.")


def _watch_in_browser(me: Participant, as_json: bool) -> None:
    from relay.cli import web

    me.get(me.beyond)  # So that an outage or a removal is reported here.
    address = web.room_address(me.room.origin, me.room_id, me.identity.credential, me.session_id, me.name)
    if as_json:
        print_json({"url": address})
    elif web.open_privately(address, home.folder() / "open.html"):
        say(f"Opened {me.room.name} in your browser. If it did not open, --json prints the address.")
    else:
        warn(
            "No browser was found. Open this address, and keep it secret: it holds this machine's credential."
        )
        say(address)


def watch(
    web: Annotated[bool, typer.Option("--web", help="Open the room in a browser instead.")] = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print what is unread, then each message as it comes, until Ctrl-C."""
    me = Participant.chosen(room, name)
    if web:
        _watch_in_browser(me, as_json)
        return
    printer, after = Printer(me), me.saved.position
    warn(f"Watching {me.room.name} as {me.name}. Ctrl-C ends it.")
    for page in arrivals(me, after, None):
        if not page or page[-1]["entry_id"] <= after:
            continue
        # The protocol's entries have no names, so they are read again with them.
        named = unread.upward(me, after)
        while entries := list(islice(named, PAGE)):
            me.saved = home.load().name(me.session_id)  # Another command may have read some.
            fresh = [entry for entry in entries if unread.is_unread(me, entry)]
            if as_json:
                for entry in fresh:
                    print_json(entry, indent=None)
            else:
                printer.entries(fresh)
            after = entries[-1]["entry_id"]
            unread.mark(me, fresh, through=after)
