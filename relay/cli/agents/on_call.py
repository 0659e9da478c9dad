"""`relay agent`."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperGroup

from relay.agents import setups
from relay.agents.acp.headless import AcpAgent
from relay.agents.adapters import TITLES
from relay.agents.responder import askers, ledger, route_adapter
from relay.agents.responder.adapter import Adapter
from relay.agents.responder.program_adapter import Program
from relay.agents.responder.programs import Command
from relay.agents.responder.readable import Readable
from relay.agents.responder.responder import Responder
from relay.agents.responder.route import FORMS, Route, is_route, parse
from relay.agents.responder.service import supervisor
from relay.cli.agents import service
from relay.cli.council.options import AllowReading
from relay.cli.output import counted, moment, warn
from relay.cli.participant.actor import InRoom
from relay.cli.participant.membership import MachineName, typed_link
from relay.client import Busy, Forbidden, HomeError, Participant, RelayError, Unreachable, given_key
from relay.client.connection import Connection
from relay.shared.errors import CommandError
from relay.shared.names import name_key
from relay.shared.signals import exit_on_stop_signal

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 5


class _WithCommand(TyperGroup):
    """Typer forgets where `--` stood, and `relay agent codex` is not `relay agent -- codex`."""

    allow_interspersed_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


app = typer.Typer(cls=_WithCommand, subcommand_metavar="[-- COMMAND...]")


@app.callback(invoke_without_command=True)
def respond(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Its name in the room. RELAY_KEY needs none.")
    ] = None,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ROUTE LINK",
            help=f"{FORMS}. An invitation, unless you are in the room.",
        ),
    ] = None,
    allowed: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="WHO", help="Answer only this name, machine or machine/name. Repeatable."
        ),
    ] = None,
    allow_reading: AllowReading = None,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Let the agent change files, and read secrets too.")
    ] = False,
    acp: Annotated[bool, typer.Option("--acp", help="The command speaks the Agent Client Protocol.")] = False,
    per_hour: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="Questions an hour.")] = 30,
    timeout: Annotated[
        int, typer.Option(min=1, max=86_400, metavar="S", help="Seconds for a question.")
    ] = 300,
    rejoin: Annotated[bool, typer.Option("--rejoin", help="Come back after a dismissal.")] = False,
    as_service: Annotated[
        bool, typer.Option("--service", help="Run it as a user service, which outlasts a reboot.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take that service out.")] = False,
    supervised: Annotated[
        bool, typer.Option("--supervised", help="What that service runs. Exit with 0 once its key has ended.")
    ] = False,
    room: InRoom = None,
    machine: MachineName = None,
) -> None:
    """Answer each question to a name with a read-only coding agent, a model, or the command after --."""
    if name is None and not given_key.is_set():
        raise typer.BadParameter("give its name in the room, with --as NAME.")
    if remove:
        service.remove(name, room)
        return
    words, command = list(words or ()), context.meta["command"]
    route = parse(words.pop(0)) if words and is_route(words[0]) else None
    _check_choice(route, command, acp, allow_writes)
    if len(words) > 1 or (words and room):
        raise typer.BadParameter("give one link or --room. A command and its arguments go after --.")
    link = typed_link(words[0]) or " " if words else None
    exit_on_stop_signal(0)
    with ExitStack() as stack:
        if as_service:
            supervisor().check()
        else:
            stack.enter_context(ledger.home_for_key())
        # What would be refused is refused before joining.
        program = Program(AcpAgent(command) if acp else Command(command))
        is_confined = route and route.is_agent and not allow_writes
        readable = route_adapter.checked([route], allow_reading or ()) if route and is_confined else None
        if route:
            route_adapter.adapter_of(route).check()
        else:
            program.check_starts(allow_writes)
        if allow_reading and not readable:
            reads = (
                "A model reads no file."
                if route and not route.is_agent
                else "Nothing limits what this one reads."
            )
            raise typer.BadParameter(f"--allow-reading is for a read-only agent. {reads}")
        if supervised:
            stack.enter_context(_not_restarted_once_ended())
            me = _once_reachable(partial(_resume, name, room))
        else:
            enter = partial(_enter, link, name, room, machine, rejoin)
            me = enter() if as_service else _once_reachable(enter)
        if as_service and service.stop(me):
            warn("Stopped its service, to set it up anew.")
        # A conversation remembers what it read, so it ends with the leave to read that.
        reading = [[*map(str, readable.allowed)]] if readable else []
        terms = json.dumps([route and str(route), command, allow_writes, str(Path.cwd()), *reading])
        # A digest, because a command's arguments may hold a secret.
        kept = stack.enter_context(ledger.held(me, hashlib.sha256(terms.encode()).hexdigest()))
        adapter: Adapter = program
        if route and not as_service:
            adapter = stack.enter_context(route_adapter.opened(route, readable, kept))
        bound = _once_reachable(partial(askers.bind, me, allowed or (), kept))
        title, whom = route.title if route else command[0], ", ".join(bound.values()) or "any member"
        _tell(
            f"{me.name} is on call in {me.room.name}, with {title} in {Path.cwd()}.",
            _rights(route, acp, readable),
            "Whatever it can read, the room's members can ask it for, and all of them see its answers.",
            f"It takes {counted(per_hour, 'question')} an hour, from {whom}.",
            *["Stop it with Ctrl-C."] * (not (as_service or supervised)),
        )
        if not as_service:
            with _explained(me):
                limits, is_command = (allow_writes, per_hour, timeout), not (route or acp)
                Responder(me, adapter, kept, bound, *limits, _log, is_command=is_command).serve()
    options = [
        *(f"--from={each}" for each in allowed or ()),
        *(f"--allow-reading={each}" for each in (readable.allowed if readable else ())),
        *["--allow-writes"] * allow_writes,
        *["--acp"] * acp,
        f"--per-hour={per_hour}",
        f"--timeout={timeout}",
    ]
    service.install(me, [*options, str(route)] if route else [*options, "--", *command], route)


def _enter(
    link: str | None, name: str | None, room: str | None, machine: str | None, rejoin: bool
) -> Participant:
    """A supervisor restarts what ends, so starting does not by itself undo a dismissal."""
    try:
        me = Participant.enter(link, name, room=room, machine=machine, rejoin=rejoin).notify(_log)
    except Forbidden as refusal:
        if refusal.status == 403 and not rejoin and not given_key.is_set():
            refusal.add_note("After a dismissal, you can also repeat this command with --rejoin.")
        raise
    _check_is_no_window(me)
    return me.with_key(moderator=False)


def _resume(name: str | None, room: str | None) -> Participant:
    """Our own service takes no name and replaces no key, so a reboot undoes neither leaving nor revoking."""
    return Participant.load(name, room=room).notify(_log).with_key(check=False)


@contextmanager
def _explained(me: Participant) -> Iterator[None]:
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
def _not_restarted_once_ended() -> Iterator[None]:
    """Status 0 is the only one after which both systemd and launchd leave a service stopped."""
    try:
        yield
    except (Forbidden, HomeError) as end:
        if isinstance(end, Forbidden) and end.status != 401:
            raise  # A suspended machine may be resumed.
        _tell(f"relay: {end}", *getattr(end, "__notes__", ()))
        _tell("The service stays stopped. Repeat `relay agent --service`, or give --remove.")
        raise typer.Exit(0) from None


def _once_reachable(step: Callable[[], T]) -> T:
    """At a boot, the network or the relay may come up later than we do. `step` must be safe to repeat."""
    pause = _FIRST_PAUSE
    while True:
        try:
            return step()
        except (Busy, Unreachable) as error:
            if pause == _FIRST_PAUSE:
                _log(f"{error} Waiting for the relay.")
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def _check_choice(route: Route | None, command: list[str], acp: bool, allow_writes: bool) -> None:
    if acp and not command:
        raise typer.BadParameter("--acp needs the agent's command, after --.")
    if bool(route) == bool(command):
        raise typer.BadParameter(f"name either {FORMS}, or a command after --.")
    if route and allow_writes and not route.is_agent:
        raise typer.BadParameter("--allow-writes is for a coding agent. A model has no tools to write with.")


def _check_is_no_window(me: Participant) -> None:
    for each in setups.load(me.home.folder):
        if each.room_id == me.room.room_id and name_key(each.name) == name_key(me.name):
            raise CommandError(
                f"{me.name} is {TITLES[each.agent]} in {each.folder}, so both would answer. Use another name."
            )


def _rights(route: Route | None, acp: bool, readable: Readable | None) -> str:
    if route and not route.is_agent:
        return "It reads none of your files. Each question, with its thread and files, goes to that model."
    if not (route or acp):
        return "The command runs with all your rights, on text that others write."
    if not readable:
        return "Those who ask can have it change files, read secrets, and do all that its own settings allow."
    also = "".join(f", and {each}" for each in readable.allowed)
    return f"It is read-only. It can read the files here that git does not ignore{also}."


def _tell(*lines: str) -> None:
    with suppress(OSError):  # A log on a full disk must not stop it.
        warn(*lines)


def _log(line: str) -> None:
    _tell(f"{moment(int(time.time() * 1000))} {line}")
