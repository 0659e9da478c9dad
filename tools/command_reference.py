"""The text of docs/reference/commands.md, from the tree of commands that `--help` shows."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import typer

from relay.cli.main import app

_WIDTH = 110
_TEXT_COLUMN = 26
_HEAD = """# Commands

<!-- Do not edit: `uv run python -m tools.generate` writes this. -->

Every command, as its `--help` describes it. `relay --version` shows the version.

## Shared options

A command's line names those that it takes. They mean this, unless the command describes them itself."""


class Parameter(NamedTuple):
    name: str
    label: str
    text: str


class Command(NamedTuple):
    panel: str
    name: str
    usage: str
    summary: str
    parameters: list[Parameter]


def page() -> str:
    commands = list(_commands(typer.main.get_command(app)))
    shared: dict[str, Parameter] = {}
    for parameter, count in Counter(each for one in commands for each in one.parameters).most_common():
        if count > 1:
            shared.setdefault(parameter.name, parameter)
    blocks = [_HEAD, _fenced(_line(each) for each in sorted(shared.values()))]
    for panel in dict.fromkeys(each.panel for each in commands):
        blocks += [f"## {panel}", *_panel([each for each in commands if each.panel == panel], shared)]
    return "\n\n".join(blocks) + "\n"


def _panel(commands: Sequence[Command], shared: Mapping[str, Parameter]) -> Iterator[str]:
    """An option that nearly all of them take is said once, with its exceptions."""
    taken = {each.name: {one.name for one in each.parameters} for each in commands}
    by_exceptions: dict[str, list[str]] = {}
    unsaid = dict(shared)
    for name in sorted(shared):
        others = [f"`{command}`" for command in taken if name not in taken[command]]
        if len(others) <= len(taken) / 4:
            by_exceptions.setdefault(", ".join(others), []).append(f"`{name}`")
            del unsaid[name]
    rules = (
        f"All {exceptions and f'but {exceptions} '}take {' and '.join(names)}."
        for exceptions, names in by_exceptions.items()
    )
    yield textwrap.fill(" ".join(rules), _WIDTH, break_on_hyphens=False)
    yield _fenced((_entry(each, shared, unsaid) for each in commands), "\n\n")


def _entry(command: Command, shared: Mapping[str, Parameter], unsaid: Mapping[str, Parameter]) -> str:
    named = (each.name for each in command.parameters if each == unsaid.get(each.name))
    usage = " ".join([command.usage, *(f"[{name}]" for name in named if name.startswith("-"))])
    own = (_line(each, "  ") for each in command.parameters if each != shared.get(each.name))
    return "\n".join([usage, _wrapped("  ", command.summary, 2), *own])


def _line(parameter: Parameter, indent: str = "") -> str:
    return _wrapped(f"{indent}{parameter.label}  ".ljust(_TEXT_COLUMN), parameter.text, _TEXT_COLUMN)


def _wrapped(start: str, text: str, column: int) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=start, subsequent_indent=" " * column, break_on_hyphens=False
    )


def _fenced(parts: Iterable[str], between: str = "\n") -> str:
    return f"```text\n{between.join(parts)}\n```"


def _commands(group: Any, path: str = "", panel: str | None = None) -> Iterator[Command]:
    for word in group.list_commands(None):
        command, name = group.get_command(None, word), path + word
        if command.hidden:
            continue
        place, context = panel or command.rich_help_panel, command.context_class(command)
        # A group only repeats its commands' noun.
        if getattr(command, "commands", None):
            yield from _commands(command, f"{name} ", place)
        else:
            pieces = " ".join(["relay", name, *command.collect_usage_pieces(context)])
            usage = re.sub(r" \[OPTIONS]| \[ARGS]\.\.\.|[{}]", "", pieces)
            described = [
                _parameter(each, context) for each in command.params if each.help and not each.hidden
            ]
            yield Command(place, name, usage, " ".join(command.help.split()), described)


def _parameter(parameter: Any, context: Any) -> Parameter:
    label, text = parameter.get_help_record(context)
    if parameter.param_type_name == "argument":
        name = label = label.partition(" <")[0]
        text = re.sub(r"\[required]|; required", "", text)
    else:
        name, label = parameter.opts[0], re.sub(r"<(str|int range)>", "VALUE", label).replace(" / ", "/")
    # Typer ends the text with notes, such as `[default: 30; 1<=x<=10000]`.
    return Parameter(name, label, " ".join(text.replace("<=x<=", "..").split()))
