"""How Gemini CLI's last request ended, and with which model. Only its telemetry says, so that goes to a file.

As a program, this runs the command in its arguments, and then prints an event of its own. It ends a command
that would retry a rate limit for minutes.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from os import environ
from pathlib import Path

from relay.agents.provider_errors import TRIES

EVENT = "finish"

_RESPONSE = re.compile(r'^    "finish_reasons": (\[[^\]]*\]),\n    "role": "main"', re.MULTILINE)
_MODEL = re.compile(r'^    "model": (".*"),\n(?:     *[^ }].*\n){1,30}?    "role": "main"', re.MULTILINE)
_PROGRESS = re.compile(r'^    "(?:status_code": (\d+)|event.name": "gemini_cli.api_request")', re.MULTILINE)


class Telemetry:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.variables = {
            "GEMINI_TELEMETRY_ENABLED": "true",
            "GEMINI_TELEMETRY_TARGET": "local",
            "GEMINI_TELEMETRY_OUTFILE": str(path),
            "GEMINI_TELEMETRY_LOG_PROMPTS": "false",
            "GEMINI_TELEMETRY_TRACES_ENABLED": "false",
            "OTEL_BLRP_SCHEDULE_DELAY": "500",
        }

    def shows_a_cut(self) -> bool:
        responses = _RESPONSE.findall(self._path.read_text(errors="replace"))
        return any(each != "stop" for last in responses[-1:] for each in json.loads(last))

    def model(self) -> str | None:
        names = _MODEL.findall(self._path.read_text(errors="replace"))
        return json.loads(names[-1]) if names else None

    def refusals(self) -> list[int]:
        """The statuses since the last success, latest first. None while a request is under way."""
        marks = _PROGRESS.findall(self._path.read_text(errors="replace"))
        if not marks or not marks[-1]:
            return []
        return [*takewhile(lambda status: status != 200, map(int, filter(None, reversed(marks))))]


def _run(command: list[str], kept: Telemetry) -> tuple[int, list[int]]:
    child, before = subprocess.Popen(command, env={**environ, **kept.variables}), kept.refusals()
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(1), kept.refusals()
        refusals = kept.refusals()
        # Its telemetry lags, so once is not enough.
        if refusals == before and refusals[:TRIES] == [429] * TRIES:
            child.kill()
            return child.wait(), refusals
        before = refusals


@contextmanager
def telemetry() -> Iterator[Telemetry]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "telemetry")).touch()
        yield Telemetry(path)


if __name__ == "__main__":
    with telemetry() as kept:
        status, refusals = _run(sys.argv[1:], kept)
        ending = {"cut": kept.shows_a_cut(), "model": kept.model(), "refusals": refusals}
        print("\n" + json.dumps({"type": EVENT, **ending}))
    sys.exit(status if status >= 0 else 128 - status)
