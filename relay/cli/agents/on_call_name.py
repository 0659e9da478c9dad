"""The name that `relay agent` takes, and what it says when the relay is down or the name has ended."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import typer

from relay.agents import hand_over
from relay.cli.output import moment, warn
from relay.client import Busy, Forbidden, HomeError, Participant, RelayError, Unreachable, given_key
from relay.client.connection import Connection

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 5


def enter(
    link: str | None, name: str | None, room: str | None, machine: str | None, rejoin: bool
) -> Participant:
    """A supervisor restarts what ends, so starting does not by itself undo a dismissal."""
    try:
        me = Participant.enter(link, name, room=room, machine=machine, rejoin=rejoin).notify(log)
    except Forbidden as refusal:
        if refusal.status == 403 and not rejoin and not given_key.is_set():
            refusal.add_note("After a dismissal, you can also repeat this command with --rejoin.")
        raise
    # A connected name's windows hold its key, and a change of rights would replace that.
    is_connected = hand_over.setups_of(me)
    return me.with_key(moderator=None if is_connected else False)


def resume(name: str | None, room: str | None) -> Participant:
    """Our own service takes no name and replaces no key, so a reboot undoes neither leaving nor revoking."""
    return Participant.load(name, room=room).notify(log).with_key(check=False)


@contextmanager
def explained(me: Participant) -> Iterator[None]:
    """A key that has ended is not told why, but its machine is told of a dismissal."""
    try:
        yield
    except Forbidden as end:
        if end.status == 401 and not given_key.is_set():
            try:
                # Only a read, since any write would bring back a name that is just leaving.
                machine = Participant.load(me.name, room=me.room.room_id).identity
                unread = f"/relay/v1/rooms/{me.room.room_id}/participants/{me.session_id}/unread"
                Connection(me.room.url, machine.credential, home=me.home).get(unread, limit=1)
            except RelayError as why:
                end.__notes__ = [str(why), f"{me.name} is no longer on call."]
        raise


@contextmanager
def not_restarted_once_ended() -> Iterator[None]:
    """Status 0 is the only one after which both systemd and launchd leave a service stopped."""
    try:
        yield
    except (Forbidden, HomeError) as end:
        if isinstance(end, Forbidden) and end.status != 401:
            raise  # A suspended machine may be resumed.
        tell(f"relay: {end}", *getattr(end, "__notes__", ()))
        tell("The service stays stopped. Repeat `relay agent --service`, or give --remove.")
        raise typer.Exit(0) from None


def once_reachable(step: Callable[[], T]) -> T:
    """At a boot, the network or the relay may come up later than we do. `step` must be safe to repeat."""
    pause = _FIRST_PAUSE
    while True:
        try:
            return step()
        except (Busy, Unreachable) as error:
            if pause == _FIRST_PAUSE:
                log(f"{error} Waiting for the relay.")
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def tell(*lines: str) -> None:
    with suppress(OSError):  # A log on a full disk must not stop it.
        warn(*lines)


def log(line: str) -> None:
    tell(f"{moment(int(time.time() * 1000))} {line}")
