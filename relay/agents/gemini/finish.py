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
from os import environ
from pathlib import Path

from relay.agents.provider_errors import TRIES

EVENT = "finish"

_RESPONSE = re.compile(r'^    "finish_reasons": (\[[^\]]*\]),\n    "role": "main"', re.MULTILINE)
_MODEL = re.compile(r'^    "model": (".*"),\n(?:     *[^ }].*\n){1,30}?    "role": "main"', re.MULTILINE)
_PROGRESS = re.compile(r'^    "(status_code|attempt)": (\d+)', re.MULTILINE)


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

    def refusal(self) -> tuple[int | None, int]:
        """The status of the last request if that failed, and how often if it is to be tried again."""
        status, tries = None, 0
        for name, number in _PROGRESS.findall(self._path.read_text(errors="replace")):
            status, tries = (status, int(number)) if name == "attempt" else (int(number), 0)
        return None if status == 200 else status, tries


def _run(command: list[str], kept: Telemetry) -> int:
    child = subprocess.Popen(command, env={**environ, **kept.variables})
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(1)
        status, tries = kept.refusal()
        if status == 429 and tries >= TRIES:
            child.kill()


@contextmanager
def telemetry() -> Iterator[Telemetry]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "telemetry")).touch()
        yield Telemetry(path)


if __name__ == "__main__":
    with telemetry() as kept:
        status = _run(sys.argv[1:], kept)
        ending = {"cut": kept.shows_a_cut(), "model": kept.model(), "status": kept.refusal()[0]}
        print("\n" + json.dumps({"type": EVENT, **ending}))
    sys.exit(status if status >= 0 else 128 - status)
