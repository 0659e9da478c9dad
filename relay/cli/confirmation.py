"""Asking before anything is destroyed."""

import sys
from typing import Annotated

import typer

from relay.cli.output import warn
from relay.errors import CommandError

STILL_KNOWN = "Backups, and gateways that read it, still have it. If it held a secret, replace the secret."

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]


def confirm(loss: str, yes: bool) -> None:
    """Return only if the user accepts `loss`, a sentence that says what will be gone."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise CommandError(f"{loss} Nothing was changed: add --yes to go ahead.")
    warn(loss)
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CommandError("Nothing was changed.")
