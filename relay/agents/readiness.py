"""What a coding agent says of itself. No model is called."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from relay.agents.opencode.version import printed


def asked(agent: str, *words: str) -> str:
    """What it prints, away from any project's settings. Empty if it is not installed, or does not answer."""
    if not (program := shutil.which(agent)):
        return ""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return printed([str(Path(program).absolute()), *words], Path(folder))


def version_of(agent: str) -> str | None:
    found = re.search(r"\d+\.\d+\.\d+", asked(agent, "--version"))
    return found[0] if found else None
