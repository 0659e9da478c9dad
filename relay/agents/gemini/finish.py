"""Why Gemini CLI's last answer ended. It says so only in its telemetry, so that is sent to a file.

As a program, this runs the command in its arguments, and then prints an event of its own.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import environ
from pathlib import Path

EVENT = "finish"

_RESPONSE = re.compile(r'^    "finish_reasons": (\[[^\]]*\]),\n    "role": "main"', re.MULTILINE)


class Telemetry:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.variables = {
            "GEMINI_TELEMETRY_ENABLED": "true",
            "GEMINI_TELEMETRY_TARGET": "local",
            "GEMINI_TELEMETRY_OUTFILE": str(path),
            "GEMINI_TELEMETRY_LOG_PROMPTS": "false",
            "GEMINI_TELEMETRY_TRACES_ENABLED": "false",
        }

    def shows_a_cut(self) -> bool:
        responses = _RESPONSE.findall(self._path.read_text(errors="replace"))
        return any(each != "stop" for last in responses[-1:] for each in json.loads(last))


@contextmanager
def telemetry() -> Iterator[Telemetry]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "telemetry")).touch()
        yield Telemetry(path)


if __name__ == "__main__":
    with telemetry() as kept:
        status = subprocess.call(sys.argv[1:], env={**environ, **kept.variables})
        print("\n" + json.dumps({"type": EVENT, "cut": kept.shows_a_cut()}))
    sys.exit(status if status >= 0 else 128 - status)
