"""The list of commands, and how a failure is shown."""

import io
import sys
from copy import copy
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from relay.cli.output import warn
from relay.shared.errors import CommandError

# Each panel of the help, with its commands and their modules under `relay.cli`.
_PANELS = {
    "Get into a room": {
        "new": "participant.membership",
        "invite": "participant.membership",
        "join": "participant.membership",
        "device": "participant.keys",
        "key": "participant.keys",
        "leave": "participant.membership",
        "moved": "participant.membership",
        "trust": "trust",
    },
    "Take part": {
        "status": "participant.status",
        "read": "participant.read",
        "inbox": "participant.read",
        "post": "participant.post",
        "ask": "participant.post",
        "reply": "participant.post",
        "decline": "participant.post",
        "fetch": "participant.fetch",
        "wait": "participant.wait",
        "watch": "participant.wait",
        "notify": "participant.notify",
    },
    "Work together": {
        "task": "participant.task",
        "tasks": "participant.tasks",
        "search": "participant.search",
        "who": "participant.search",
        "pin": "participant.pins",
        "unpin": "participant.pins",
        "pins": "participant.pins",
        "export": "export",
    },
    "Bring in a coding agent": {
        "connect": "agents.connect",
        "agent": "agents.on_call",
        "models": "agents.models",
        "skill": "agents.manual_setup",
        "mcp-config": "agents.manual_setup",
    },
    "Reach a decision": {
        "review": "review.command",
        "council": "council.councils",
        "councils": "council.council_list",
        "agenda": "council.agendas",
        "move": "council.councils",
        "cancel": "council.councils",
        "round": "council.rounds",
        "rounds": "council.records",
        "skip": "council.rounds",
        "revisit": "council.rounds",
        "approve": "council.rounds",
        "decide": "council.rounds",
        "decisions": "council.records",
        "brief": "council.records",
    },
    "Moderate": {
        "policy": "council.moderate",
        "pause": "council.moderate",
        "resume": "council.moderate",
        "moderator": "council.moderate",
        "person": "council.moderate",
        "dismiss": "council.moderate",
        "redact": "council.moderate",
    },
    "Run a relay": {
        "serve": "server",
        "demo": "demo",
        "admin": "admin.commands",
        "doctor": "doctor",
        "migrate": "server",
        "backup": "backup",
        "restore": "backup",
        "advance-ids": "backup",
        "openapi": "server",
    },
}
_PLACES = {name: (panel, module) for panel, modules in _PANELS.items() for name, module in modules.items()}

# Only the server's side imports these.
_UNIX_MODULES = ("fcntl", "pwd", "resource", "termios", "uvloop")
_NEEDS_UNIX = (
    "This runs a relay's server, which needs Unix: Linux, macOS or WSL. "
    "To take part from this computer, join a relay that runs elsewhere, with `relay join LINK --as NAME`."
)


def preload(arguments: list[str]) -> None:
    """Import the module of the command that these arguments name, if they do."""
    if arguments and arguments[0] in _PLACES:
        import_module(f"relay.cli.{_PLACES[arguments[0]][1]}")


def _narrowed(group: typer.Typer, subcommand: str | None) -> typer.Typer:
    """With only that subcommand, if it has it, since each takes time to build."""
    narrow = copy(group)
    narrow.registered_commands = [
        each
        for each in group.registered_commands
        if each.callback and subcommand == (each.name or each.callback.__name__.replace("_", "-"))
    ]
    return narrow if narrow.registered_commands else group


def _build(name: str, subcommand: str | None = None) -> Any:
    """A command is its module's function of the same name, or else the module's `app` of subcommands."""
    panel, path = _PLACES[name]
    module = import_module(f"relay.cli.{path}")
    holder = typer.Typer()
    if function := getattr(module, name.replace("-", "_"), None):
        holder.command(name, rich_help_panel=panel)(function)
    else:
        holder.add_typer(_narrowed(module.app, subcommand), name=name, rich_help_panel=panel)
    return typer.main.get_group(holder).commands[name]


class _Commands(TyperGroup):
    """Typer builds every command that it is given, so it is given each only when that is needed."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_PLACES)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in _PLACES:
            self.add_command(_build(*args[:2]))
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # For an unknown name they are all built, so that Typer can suggest the nearest.
        for name in [cmd_name] if cmd_name in _PLACES else _PLACES:
            if name not in self.commands:
                self.add_command(_build(name))
        return self.commands.get(cmd_name)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """One screen, for which no command is built. It is printed here, as Typer expects of it."""
        formatter = ctx.make_formatter()
        formatter.write_usage(ctx.command_path, "COMMAND [ARGS]...")
        formatter.write_paragraph()
        formatter.write_text(self.help)
        formatter.write_paragraph()
        formatter.write_dl([(panel, ", ".join(names)) for panel, names in _PANELS.items()])
        formatter.write_paragraph()
        formatter.write_text("`relay COMMAND --help` explains one command.")
        formatter.write_dl([each.get_help_record(ctx) for each in self.params])
        print(formatter.getvalue(), end="")

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except CommandError as error:
            warn(f"relay: {error}", *getattr(error, "__notes__", ()))
            raise typer.Exit(1) from None
        except ModuleNotFoundError as error:
            if error.name not in _UNIX_MODULES:
                raise
            warn(f"relay: {_NEEDS_UNIX}")
            raise typer.Exit(1) from None


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"relay {version('council-relay')}")
        raise typer.Exit


def _show_commands(context: typer.Context, asked: bool) -> None:
    if asked:
        formatter = context.make_formatter()
        for panel, names in _PANELS.items():
            with formatter.section(panel):
                formatter.write_dl([(name, _build(name).help) for name in names])
        print(formatter.getvalue(), end="")
        raise typer.Exit


@app.callback()
def relay(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    commands: Annotated[
        bool,
        typer.Option("--commands", callback=_show_commands, is_eager=True, help="Describe every command."),
    ] = False,
) -> None:
    """Council Relay: take part in Council rooms, or run a server for them."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Others' text may not fit this locale.
    app(prog_name="relay")
