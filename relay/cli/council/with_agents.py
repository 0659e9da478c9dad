"""`relay council --with`: a council that brings its own members, and if need be its own relay."""

import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from relay.agents.adapters import TITLES
from relay.agents.responder import confinement, ledger, panel
from relay.agents.responder.readable import Readable
from relay.cli.council import agendas, council_progress
from relay.cli.output import warn
from relay.cli.participant.actor import chosen, command
from relay.cli.participant.send_once import once
from relay.cli.participant.wait import give_up
from relay.cli.throwaway_relay import throwaway_relay
from relay.client import Participant, RelayError, Unreachable, given_key, join_room
from relay.client.files import Source
from relay.client.home import Home
from relay.server.work.councils import agenda
from relay.shared.names import name_key
from relay.shared.signals import exit_on_stop_signal

_INTERRUPTED = 130


def host(
    agents: Sequence[str],
    allowed: Sequence[Path],
    terms: Mapping[str, Any],
    files: Sequence[Source],
    room: str | None,
    name: str | None,
    timeout: int | None,
    as_json: bool,
) -> None:
    with agendas.refusing():
        has_gate = any(step.gate for step in agenda.read(terms["agenda"]).steps)
    exit_on_stop_signal(_INTERRUPTED)
    with ExitStack() as stack:
        stack.enter_context(ledger.home_for_key())
        readable = confinement.checked(agents, allowed)
        me = _convener(room, name, terms["to"]) or stack.enter_context(
            _in_throwaway_room(name, has_gate, readable)
        )
        attempt = stack.enter_context(
            once(me, "council", terms, agents, [*map(str, readable.allowed)], attach=files)
        )
        # A command that was killed left its council running, and its members' names in the room.
        left = attempt.record.get("seats", ())
        occasion = attempt.record.get("occasion") or str(uuid4())
        names = stack.enter_context(
            panel.seated(me, agents, readable, lambda line: warn(f"relay: {line}"), left, occasion)
        )
        attempt.note(seats=names, occasion=occasion)
        seated = _with_seats(terms, agents, names)
        opened = attempt.ask(lambda key: me.councils.open(key=key, attach=attempt.files, **seated))
        council_id = opened.council_id
        members = ", ".join(f"{TITLES[agent]} as {each}" for agent, each in zip(agents, names, strict=True))
        warn(f"Council {council_id} is running in {me.room.name}, with {members}, read-only in this folder.")
        try:
            council = council_progress.follow(me, council_id, timeout)
        except BaseException:
            attempt.forget()
            _cut_short(me, council_id, as_json)
            raise
        if council.has_ended:
            council_progress.show(me, council, as_json)
        else:
            _cut_short(me, council_id, as_json)
    if not council.has_ended:
        give_up(f"Council {council_id} had not ended in {timeout} s.")


def _convener(room: str | None, name: str | None, to: Sequence[str]) -> Participant | None:
    """None where a throwaway relay will do: no room is needed, and none is at hand."""
    if room or to or given_key.is_set():
        return chosen(room, name)
    if not Home().load().rooms:
        warn("You are in no room.")
        return None
    me = chosen(room, name)
    try:
        me.room.rules()
    except Unreachable:
        warn(f"The relay of {me.room.name} cannot be reached.")
        return None
    return me


def _cut_short(me: Participant, council_id: int, as_json: bool) -> None:
    """Its members are about to go, and perhaps its relay. What they have said is in the brief."""
    try:
        if me.councils.cancel(council_id).cancelled:
            warn(f"relay: Council {council_id} is cancelled.")
        council_progress.show(me, me.councils.get(council_id), as_json)
    except RelayError as error:
        warn(f"relay: Council {council_id} may go on: {error} Run {command(me, f'cancel {council_id}')}.")


def _with_seats(terms: Mapping[str, Any], agents: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """`--chair claude` means the first that `--with claude` seated, whatever name it had to take."""
    seats = dict(reversed([*zip(agents, names, strict=True)]))
    for each in terms["to"]:
        seats.pop(name_key(each), None)

    def meant(typed: str) -> str:
        return seats.get(name_key(typed), typed)

    return {
        **terms,
        "to": [*terms["to"], *names],
        "roles": {role: [*map(meant, who)] for role, who in terms["roles"].items()},
        "lenses": {meant(who): lens for who, lens in terms["lenses"].items()},
    }


@contextmanager
def _in_throwaway_room(name: str | None, has_gate: bool, readable: Readable) -> Iterator[Participant]:
    warn("This council uses a throwaway relay, so save its brief if you want to keep it.")
    with (
        throwaway_relay() as (operator, data),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        # They hold a credential and the sealed answers, and the agents' folder may be /tmp.
        readable.keep_private(data, Path(folder))
        room = join_room.create(Home(folder), operator.origin, "council", None, lambda: operator)
        me = Participant.join(room.room_id, name or "you", home=folder, person=True)
        if has_gate:
            warn(
                f"To rule on a move from another terminal, first run: export RELAY_HOME={shlex.quote(folder)}"
            )
        yield me
