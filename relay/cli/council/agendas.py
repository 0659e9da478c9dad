"""`relay agenda`, and what `--agenda` means."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from relay.agents.responder import route
from relay.agents.responder.route import Route
from relay.cli.output import AsJson, counted, print_json, report, say, say_document
from relay.cli.participant.text import message
from relay.server.work.councils import agenda as agendas
from relay.server.work.councils.names import as_name
from relay.shared.errors import CommandError, Refusal
from relay.shared.names import name_key

DEFAULT = "council"


def given(typed: str) -> str:
    """A file's text, or else a preset's name."""
    path = Path(typed).expanduser()
    is_name = as_name(typed) and (name_key(typed) in agendas.PRESETS or not path.is_file())
    return typed if is_name else message(None, path)


def read(text: str) -> agendas.Agenda:
    with refusing():
        return agendas.read(text)


def routes_in(agenda: agendas.Agenda) -> list[Route]:
    routes = []
    for number, member in enumerate(agenda.members, 1):
        try:
            routes.append(route.parse(member.route))
        except CommandError as error:
            raise CommandError(f"Member {number} of the agenda has a wrong route. {error}") from None
    return routes


@contextmanager
def refusing() -> Iterator[None]:
    """For the relay's own checks, where they are made with no relay."""
    try:
        yield
    except Refusal as refusal:
        raise CommandError(refusal.message) from None


def agenda(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="A preset to print, or a file to check.")
    ] = None,
    roles: Annotated[
        list[str] | None,
        typer.Option("--role", metavar="NAME", help="A role of the file's own, which a council will fill."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the preset agendas, print one to copy, or check a file."""
    if name is None:
        about = {
            each: agendas.preset_source(each).partition("\n")[0].lstrip("# ") for each in agendas.PRESETS
        }
        listed = [{"name": each, "description": text} for each, text in about.items()]
        report(listed, as_json, *(f"{each:9}{text}" for each, text in about.items()))
        return
    found = read(text := given(name))
    members = [*zip(routes_in(found), found.members, strict=True)]
    filled = [name_key(each.partition("=")[0]) for each in roles or ()]
    with refusing():
        agendas.check_roles(found, [*filled, *(role for each in found.members for role in each.roles)])
    if as_json:
        print_json(found.as_json() | {"members": [each._asdict() for each in found.members]})
    elif found.preset and as_name(text):
        say_document(agendas.preset_source(found.preset).encode().splitlines())
    else:
        say(f"{name} is a valid agenda of {counted(len(found.steps), 'step')}.")
        say(*(f"  {_described(step)}" for step in found.steps))
        say(*(f"  It seats {'; '.join([str(seat), *each.roles])}" for seat, each in members))


def _described(step: agendas.Step) -> str:
    facts = (
        f"{step.name} asks {step.ask}",
        step.sealed and "sealed",
        not step.required and "not required",
        step.sees and f"sees {', '.join(step.sees)}",
        step.may and f"may {', '.join(step.may)}, with a budget of {step.budget}{' and a gate' * step.gate}",
        step.gate and not step.may and "its gate does nothing without `may`",
    )
    return "; ".join(each for each in facts if isinstance(each, str))
