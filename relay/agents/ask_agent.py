"""Running an agent's own program to ask it about its settings. No model is called."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from relay.agents.adapters import CHECK_VARIABLE
from relay.client.errors import RelayError

_SECONDS = 60


def run(
    command: Sequence[str], folder: Path, given: str = "", **variables: str
) -> subprocess.CompletedProcess[str] | None:
    """None if it is not installed, which is for another check to say. Its words may quote secrets."""
    if not (program := shutil.which(command[0])):
        return None
    try:
        return subprocess.run(
            [program, *command[1:]],
            input=given,
            cwd=folder,
            env={**os.environ, **variables, CHECK_VARIABLE: "1", "NO_COLOR": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        raise RelayError(f"`{command[0]}` does not answer. Start it in {folder} to see why.") from None
