"""Two packages have the command `opencode`, and they share few flags."""

import os
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

_SECONDS = 60


def is_second(version: str) -> bool:
    found = re.search(r"(\d+)\.\d+\.\d+", version)
    return bool(found and int(found[1]) >= 2)


def of(program: str) -> str:
    """Empty if it does not say. It is then taken for version 1, whose read-only flags version 2 refuses."""
    return printed([program, "--version"], Path.cwd())


def printed(command: list[str], folder: Path) -> str:
    # A file, since OpenCode exits before a pipe has taken a long output.
    with tempfile.TemporaryFile() as output, suppress(OSError, subprocess.SubprocessError):
        variables = {**os.environ, "PWD": str(folder)}
        quiet = subprocess.DEVNULL
        subprocess.run(
            command, cwd=folder, env=variables, stdin=quiet, stdout=output, stderr=quiet, timeout=_SECONDS
        )
        output.seek(0)
        return output.read().decode(errors="replace")
    return ""
