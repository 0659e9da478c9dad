"""A hook's command as a line for the shell that agents run it in, which on Windows is PowerShell."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence

IS_POWERSHELL = sys.platform == "win32"

# PowerShell would split `-a.b`, and read `1kb` as a number.
_BARE = re.compile(r"[A-Za-z][A-Za-z.]*|--?[A-Za-z]+")
# It takes each curly quote for a straight one.
_QUOTES = re.compile("['\u2018-\u201b]")


def line(command: Sequence[str]) -> str:
    return powershell_line(command) if IS_POWERSHELL else shlex.join(command)


def powershell_line(command: Sequence[str]) -> str:
    """Without the `exit`, every status but 0 would become 1."""
    words = (
        each if _BARE.fullmatch(each) else "'" + _QUOTES.sub(r"\g<0>\g<0>", each) + "'" for each in command
    )
    return f"& {' '.join(words)}; exit $LASTEXITCODE"


def running(text: str, unix_shell: str = "/bin/sh") -> list[str]:
    """The command that runs this line."""
    if IS_POWERSHELL:
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command", text]
    return [unix_shell, "-c", text]
