"""`relay wait` and `relay watch`."""

import math
from typing import Annotated, NoReturn

import typer

from relay.cli.output import AsJson, print_json, say, warn
from relay.cli.participant.actor import AsName, InRoom, chosen, reader
from relay.cli.participant.options import Limit, Timeout
from relay.cli.participant.printer import Printer, as_page, marking
from relay.cli.participant.read import print_unread
from relay.cli.participant.task_text import Advice
from relay.client import Participant
from relay.client.calls import PAGE
from relay.shared.keys import DeviceLink

# As timeout(1) has it, so that a script can tell silence from failure.
TIMED_OUT = 124


def give_up(line: str) -> NoReturn:
    warn(f"relay: {line}")
    raise typer.Exit(TIMED_OUT)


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
    me = reader(room, name)
    with me.patiently(math.inf if timeout is None else timeout):
        found = me.unread("addressed" if to_me else "all", limit=limit, timeout=timeout)
        if found.entries:
            print_unread(me, found, as_json)
            return
    if as_json:
        print_json(as_page([], False))
    give_up(f"Nothing new{' for you' if to_me else ''} in {timeout} s.")


def _watch_in_browser(me: Participant, as_json: bool) -> None:
    from relay.cli import open_console

    me.unread(limit=1)  # So that an outage or a removal is reported here, and the relay knows what was read.
    address = DeviceLink(me.room.url, me.room.room_id, me.keys.device_link().code).text
    if as_json:
        print_json({"url": address})
    elif open_console.open_privately(address, me.home.folder / "open.html"):
        say(f"Opened {me.room.name} in your browser. If it did not open, --json prints an address.")
    else:
        warn("No browser opened. Open this address within 10 minutes. Whoever opens it first acts as you.")
        say(address)


def watch(
    web: Annotated[bool, typer.Option("--web", help="Open the room in a browser instead.")] = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print what is unread, then each message as it comes, until Ctrl-C."""
    me = chosen(room, name)
    if web:
        _watch_in_browser(me, as_json)
        return
    printer = Printer(me)
    warn(f"Watching {me.room.name} as {me.name}. Ctrl-C ends it.")
    with me.patiently():
        while True:
            entries = me.unread(timeout=None, during_pause=True).entries
            with marking(me, entries, stream=True):
                if as_json:
                    for entry in entries:
                        print_json(Advice(me).json(entry), indent=None)
                else:
                    printer.entries(entries)
