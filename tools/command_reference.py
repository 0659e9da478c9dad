"""The text of docs/reference/commands.md, from the tree of commands that `--help` shows."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import typer

from relay.cli.main import app

_WIDTH = 110
_HEAD = """# Commands

<!-- Do not edit: `uv run python -m tools.generate` writes this. -->

Every command and its options. A command's `--help` says what each option means, with its default and limits.
`relay --version` shows the version."""


class Command(NamedTuple):
    panel: str
    name: str
    usage: str
    summary: str
    options: dict[str, str]


def page() -> str:
    commands = list(_commands(typer.main.get_command(app)))
    blocks = [_HEAD]
    for panel in dict.fromkeys(each.panel for each in commands):
        blocks += [f"## {panel}", *_panel([each for each in commands if each.panel == panel])]
    return "\n\n".join(blocks) + "\n"


def _panel(commands: Sequence[Command]) -> Iterator[str]:
    """An option that nearly all of them take is said once, with its exceptions."""
    by_exceptions: dict[str, list[str]] = {}
    said = set()
    for name in sorted({name for each in commands for name in each.options}):
        others = [f"`{each.name}`" for each in commands if name not in each.options]
        if len(others) <= len(commands) / 4:
            by_exceptions.setdefault(", ".join(others), []).append(f"`{name}`")
            said.add(name)
    rules = (
        f"All {exceptions and f'but {exceptions} '}take {' and '.join(names)}."
        for exceptions, names in by_exceptions.items()
    )
    yield textwrap.fill(" ".join(rules), _WIDTH, break_on_hyphens=False)
    yield "```text\n" + "\n\n".join(_entry(each, said) for each in commands) + "\n```"


def _entry(command: Command, said: set[str]) -> str:
    lines = [command.usage]
    for name, option in command.options.items():
        if name in said and option.startswith("["):
            continue
        if len(f"{lines[-1]} {option}") > _WIDTH:
            lines.append(" " * 5)
        lines[-1] += f" {option}"
    lines += textwrap.wrap(command.summary, _WIDTH, initial_indent="  ", subsequent_indent="  ")
    return "\n".join(lines)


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
            options = {
                each.opts[0]: _option(each, context)
                for each in command.params
                if each.param_type_name == "option" and each.help and not each.hidden
            }
            yield Command(place, name, usage, " ".join(command.help.split()), options)


def _option(option: Any, context: Any) -> str:
    label = re.sub(r"^-\w, ", "", option.get_help_record(context)[0])
    label = re.sub(r"<(str|int range)>", "VALUE", label).replace(" / ", "/")
    return label if option.required else f"[{label}]"
