"""`relay agent`."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperGroup

from relay.agents.responder import askers, ledger
from relay.agents.responder.recall import Recall
from relay.agents.responder.responder import Responder
from relay.agents.responder.route import FORMS, is_route, parse
from relay.agents.responder.service import supervisor
from relay.agents.responder.session_copy import LastSession
from relay.cli.agents import service
from relay.cli.agents.on_call_choice import Choice
from relay.cli.agents.on_call_name import (
    enter,
    explained,
    log,
    not_restarted_once_ended,
    once_reachable,
    resume,
    tell,
)
from relay.cli.council.options import AllowReading
from relay.cli.output import counted, warn
from relay.cli.participant.actor import InRoom
from relay.cli.participant.membership import MachineName, typed_link
from relay.cli.participant.options import About
from relay.client import Participant, given_key
from relay.shared.signals import exit_on_stop_signal


class _WithCommand(TyperGroup):
    """Typer forgets where `--` stood, and `relay agent codex` is not `relay agent -- codex`."""

    allow_interspersed_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


class _Limits(NamedTuple):
    askers: Sequence[str]
    per_hour: int
    seconds: int

    def arguments(self) -> list[str]:
        askers = (f"--from={each}" for each in self.askers)
        return [*askers, f"--per-hour={self.per_hour}", f"--timeout={self.seconds}"]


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
            metavar="[ROUTE LINK]...",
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
    about: About = None,
    room: InRoom = None,
    machine: MachineName = None,
) -> None:
    """Answer each question to a name with a read-only coding agent, a model, or the command after --."""
    if name is None and not given_key.is_set():
        raise typer.BadParameter("give its name in the room, with --as NAME.")
    if remove:
        service.remove(name, room)
        return
    words = list(words or ())
    route = parse(words.pop(0)) if words and is_route(words[0]) else None
    choice = Choice(route, context.meta["command"], acp, allow_writes, allow_reading or ())
    if len(words) > 1 or (words and room):
        raise typer.BadParameter("give one link or --room. A command and its arguments go after --.")
    link = typed_link(words[0]) or " " if words else None
    limits = _Limits(allowed or (), per_hour, timeout)
    exit_on_stop_signal(0)
    with ExitStack() as stack:
        if as_service:
            supervisor().check()
        else:
            stack.enter_context(ledger.home_for_key())
        # What would be refused is refused before joining.
        choice.check()
        if supervised:
            stack.enter_context(not_restarted_once_ended())
            me = once_reachable(partial(resume, name, room))
        else:
            entering = partial(enter, link, name, room, machine, rejoin)
            me = entering() if as_service else once_reachable(entering)
        choice.check_suits(me)
        if about is not None:
            once_reachable(partial(me.set_about, about))
        if as_service:
            _install(me, choice, limits)
        else:
            _serve(me, choice, limits, supervised)


def _install(me: Participant, choice: Choice, limits: _Limits) -> None:
    if service.stop(me):
        warn("Stopped its service, to set it up anew.")
    with ledger.held(me, choice.digest()) as kept:
        _introduce(me, choice, limits, kept)
    service.install(me, [*limits.arguments(), *choice.arguments()], choice.route)


def _serve(me: Participant, choice: Choice, limits: _Limits, supervised: bool) -> None:
    with ledger.held(me, choice.digest()) as kept, choice.opened(me, kept) as adapter:
        bound = _introduce(me, choice, limits, kept)
        is_recall = isinstance(adapter, LastSession)
        if isinstance(adapter, LastSession) and not adapter.session():
            tell(f"No session of {me.name} is saved yet, so questions wait until a window has had one.")
        if not supervised:
            tell("Stop it with Ctrl-C.")
        terms = (choice.allow_writes, limits.per_hour, limits.seconds)
        responder = Recall if is_recall else Responder
        with explained(me):
            responder(me, adapter, kept, bound, *terms, log, is_command=choice.is_command).serve()


def _introduce(me: Participant, choice: Choice, limits: _Limits, kept: ledger.Ledger) -> list[askers.Asker]:
    """Say what its owner gives away, and to whom."""
    bound = once_reachable(partial(askers.bind, me, limits.askers, kept))
    whom = ", ".join(bound.values()) or "any member"
    tell(
        f"{me.name} is on call in {me.room.name}, with {choice.title} in {Path.cwd()}.",
        *choice.rights(me),
        "Whatever it can read, the room's members can ask it for, and all of them see its answers.",
        f"It takes {counted(limits.per_hour, 'question')} an hour, from {whom}.",
    )
    return [*bound]
