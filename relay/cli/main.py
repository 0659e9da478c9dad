"""The list of commands, and how a failure is shown."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from relay.cli import backup, demo, doctor, server
from relay.cli.output import warn
from relay.errors import CommandError


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        # Typer builds every command that it is given, so this large tree is given only when it is called.
        if args[0] == "admin":
            from relay.cli.admin import commands

            self.add_command(typer.main.get_group(commands.app))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except CommandError as error:
            warn(f"relay: {error}", *getattr(error, "__notes__", ()))
            raise typer.Exit(1) from None


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(server.serve)
app.command()(server.migrate)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(backup.advance_ids)
app.command()(doctor.doctor)
app.command()(server.openapi)
app.command()(demo.demo)
app.add_typer(typer.Typer(), name="admin", help="Administer tenants, tokens, machines and rooms.")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"relay {version('council-relay')}")
        raise typer.Exit


@app.callback()
def relay(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Council Relay: a server for Council rooms."""


def main() -> None:
    app(prog_name="relay")
