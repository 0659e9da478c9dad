"""Holding a council that brings its own members, and if need be its own relay."""

import shlex
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from relay.agents.responder import ledger, panel, route_adapter
from relay.agents.responder.route import Route
from relay.cli.council import agendas, council_progress, saved
from relay.cli.council.line_up import LineUp
from relay.cli.output import warn
from relay.cli.participant.actor import chosen, command
from relay.cli.participant.options import about_saved
from relay.cli.participant.send_once import once
from relay.cli.participant.wait import give_up
from relay.cli.throwaway_relay import throwaway_relay
from relay.client import Council, Participant, RelayError, Unreachable, given_key, join_room
from relay.client.files import Source
from relay.client.home import Home
from relay.shared.errors import CommandError
from relay.shared.signals import exit_on_stop_signal

_INTERRUPTED = 130


@dataclass(frozen=True)
class Held:
    """A council that has ended, while its relay still runs."""

    council: Council
    me: Participant
    # By the name of each seat.
    routes: Mapping[str, Route]
    in_room: bool
    line_up: LineUp

    def save(self, result: dict[str, Any], brief: str) -> str | None:
        """Keep what no room keeps, and give its number. That also becomes the `council_id` of `result`."""
        if self.in_room:
            return None
        result["council_id"] = None
        try:
            advice = self.me.councils.advice(self.council.council_id)
            result["council_id"] = number = saved.save(result, brief, advice, self.line_up)
        except CommandError as error:
            warn(f"relay: This council is not saved, so keep its brief yourself. {error}")
            return None
        warn(f"Saved as {number}. {about_saved(number)}")
        return number


def room_at_hand(room: str | None, name: str | None, to: Sequence[str]) -> Participant | None:
    """None where a throwaway relay will do: no room is needed, and none is at hand."""
    if room or to or given_key.is_set():
        return chosen(room, name)
    if not Home().load().rooms:
        return None
    me = chosen(room, name)
    try:
        me.room.rules()
    except Unreachable:
        warn(f"The relay of {me.room.name} cannot be reached.")
        return None
    return me


@contextmanager
def hosted(
    routes: Sequence[Route],
    terms: Mapping[str, Any],
    me: Participant | None,
    *,
    files: Sequence[Source] = (),
    allowed: Sequence[Path] = (),
    name: str | None = None,
    timeout: int | None = None,
) -> Iterator[Held]:
    """Seat `routes` in the room of `me`, or else on a throwaway relay, and run a council to its end.

    `terms` are those of `Councils.open`. The block also runs for a council that Ctrl-C or `timeout`
    has cancelled, and the command then ends.
    """
    has_gate = any(step.gate for step in agendas.read(terms["agenda"]).steps)
    exit_on_stop_signal(_INTERRUPTED)
    in_room, line_up = me is not None, LineUp.of(routes, terms)
    with ExitStack() as stack:
        stack.enter_context(ledger.home_for_key())
        check = cache(lambda: route_adapter.checked(routes, allowed))
        me, private = (me, []) if me else stack.enter_context(_throwaway_room(name, has_gate, check))
        if readable := check():
            readable.keep_private(*private)  # The agents' folder may be /tmp.
        reading = [*map(str, readable.allowed)] if readable else []
        attempt = stack.enter_context(once(me, "council", terms, [*map(str, routes)], reading, attach=files))
        # A command that was killed left its council running, and its members' names in the room.
        left = attempt.record.get("seats", ())
        occasion = attempt.record.get("occasion") or str(uuid4())
        present = [each.title for each in me.room.sessions() if each.title not in left]
        progress = council_progress.Progress(me)
        progress.own_seats = names = stack.enter_context(
            panel.seated(
                me, routes, readable, lambda line: warn(f"relay: {line}"), progress.queueing, left, occasion
            )
        )
        attempt.note(seats=names, occasion=occasion)
        seated = {**terms, **line_up.seated(names, present)}
        council_id = attempt.ask(
            lambda key: me.councils.open(key=key, attach=attempt.files, **seated)
        ).council_id
        seats = dict(zip(names, routes, strict=True))
        if in_room:
            saved.remember(me, council_id, line_up)
        label = f"Council {council_id}" if in_room else "The council"
        warn(_opening(label, me.room.name if in_room else None, seats))
        try:
            council = progress.follow(council_id, timeout)
        except BaseException:
            attempt.forget()
            if cancelled := _cancelled(me, council_id, label):
                yield Held(cancelled, me, seats, in_room, line_up)
            raise
        if ended := council if council.has_ended else _cancelled(me, council_id, label):
            yield Held(ended, me, seats, in_room, line_up)
    if not council.has_ended:
        give_up(f"{label} had not ended in {timeout} s.")


def _opening(label: str, room: str | None, seats: Mapping[str, Route]) -> str:
    members = ", ".join(f"{route.title} as {name}" for name, route in seats.items())
    rights = " Agents are read-only in this folder." * any(each.is_agent for each in seats.values())
    where = f" in {room}" if room else ""
    return f"{label} is running{where}{f', with {members}' if members else ''}.{rights}"


def _cancelled(me: Participant, council_id: int, label: str) -> Council | None:
    """Its members are about to go, and perhaps its relay. What they have said is in the brief."""
    try:
        if me.councils.cancel(council_id).cancelled:
            with suppress(OSError):  # Its terminal was closed, and it must still be saved.
                warn(f"relay: {label} is cancelled.")
        return me.councils.get(council_id)
    except RelayError as error:
        warn(f"relay: {label} may go on: {error} Run {command(me, f'cancel {council_id}')}.")
        return None


@contextmanager
def _throwaway_room(
    name: str | None, has_gate: bool, meanwhile: Callable[[], object]
) -> Iterator[tuple[Participant, list[Path]]]:
    """Give the convener, and the folders that hold a credential or sealed answers."""
    warn("Starting a throwaway relay, since this council has no room.")
    with (
        throwaway_relay(meanwhile) as (operator, data),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        room = join_room.create(Home(folder), operator.origin, "council", None, lambda: operator)
        me = Participant.join(room.room_id, name or "you", home=folder, person=True)
        if has_gate:
            warn(
                f"To rule on a move from another terminal, first run: export RELAY_HOME={shlex.quote(folder)}"
            )
        yield me, [data, Path(folder)]
