"""`relay agenda`, and what `--agenda` means."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from relay.cli.output import AsJson, counted, print_json, report, say, say_document
from relay.cli.participant.text import message
from relay.server.work.councils import agenda as agendas
from relay.server.work.councils.names import as_name
from relay.shared.errors import CommandError, Refusal
from relay.shared.names import name_key


def given(typed: str) -> str:
    """A file's text, or else a preset's name."""
    path = Path(typed).expanduser()
    is_name = as_name(typed) and (name_key(typed) in agendas.PRESETS or not path.is_file())
    return typed if is_name else message(None, path)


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
    with refusing():
        read = agendas.read(given(name))
        agendas.check_roles(read, [name_key(each.partition("=")[0]) for each in roles or ()])
    if as_json:
        print_json(read.as_json())
    elif read.preset:
        say_document(agendas.preset_source(read.preset).encode().splitlines())
    else:
        say(f"{name} is a valid agenda of {counted(len(read.steps), 'step')}.")
        say(*(f"  {_described(step)}" for step in read.steps))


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
