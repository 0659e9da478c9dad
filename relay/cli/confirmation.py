"""Asking before anything is destroyed."""

import sys
from typing import Annotated

import typer

from relay.cli.output import warn
from relay.shared.errors import CommandError

STILL_KNOWN = "Backups, and gateways that read it, still have it. If it held a secret, replace the secret."

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]


def _on_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def offer(question: str) -> bool:
    """With no terminal, the answer is no."""
    if not _on_terminal():
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def confirm(loss: str, yes: bool) -> None:
    """Return only if the user accepts `loss`, a sentence that says what will be gone."""
    if yes:
        return
    if not _on_terminal():
        raise CommandError(f"{loss} Nothing was changed: add --yes to go ahead.")
    warn(loss)
    if not offer("Go ahead?"):
        raise CommandError("Nothing was changed.")
