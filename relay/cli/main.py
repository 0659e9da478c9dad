"""The list of commands, and how a failure is shown."""

import sys
from typing import Annotated

import typer

from relay.cli import demo, server
from relay.errors import CommandError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(server.serve)
app.command()(server.migrate)
app.command()(server.openapi)
app.command()(demo.demo)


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
    try:
        app(prog_name="relay")
    except CommandError as error:
        # A path or a server's answer may hold line breaks or terminal escapes.
        line = "".join(character if character.isprintable() else " " for character in str(error))
        print(f"relay: {line}", file=sys.stderr)
        sys.exit(1)
