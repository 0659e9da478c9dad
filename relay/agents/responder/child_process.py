"""Running one program to its end, within a time and a size, and leaving nothing of it behind."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import IO, Literal, NamedTuple, cast
from uuid import uuid4

from relay.agents.adapters import ON_CALL_VARIABLE
from relay.agents.responder import watchdog
from relay.agents.responder.programs import Invocation, environment

# An agent's output also holds all that its tools gave it.
MOST_MEGABYTES = 32
_MOST_BYTES = MOST_MEGABYTES * 2**20
_TAIL_BYTES = 16_384


class Finished(NamedTuple):
    status: int | Literal["late", "flood"]
    stdout: str
    stderr: str


class _Drain(threading.Thread):
    """Keeps the last `most` bytes of a pipe."""

    def __init__(self, pipe: IO[bytes] | None, most: int) -> None:
        super().__init__(daemon=True)
        self._pipe, self._most, self._kept = cast(BufferedReader, pipe), most, bytearray()
        self.overflowed = False
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read1():
                self._kept += chunk
                self.overflowed |= len(self._kept) > self._most
                del self._kept[: -self._most]

    def text(self) -> str:
        self.join(2)  # What we may not kill could hold the pipe open.
        return bytes(self._kept).decode(errors="replace")


@contextmanager
def _started(invocation: Invocation, stdin: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    mark, child = uuid4().hex, None
    # With -P, nothing is imported from the project's folder.
    watching = [sys.executable, "-P", "-m", watchdog.__name__, mark]
    with subprocess.Popen(
        watching, env=environment({}), stdin=subprocess.PIPE, bufsize=0, start_new_session=True
    ) as watcher:
        try:
            child = subprocess.Popen(
                invocation.command,
                cwd=invocation.variables.get("PWD"),
                env=environment({**invocation.variables, ON_CALL_VARIABLE: mark}),
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            cast(IO[bytes], watcher.stdin).write(b"%d" % child.pid)
            yield child
        finally:
            watchdog.end_run(mark, child.pid if child else None)
            watcher.kill()
            if child:
                child.kill()
                child.wait()


def run(invocation: Invocation, prompt: str, deadline: float, meanwhile: Callable[[], None]) -> Finished:
    """`deadline` is on the monotonic clock."""
    # A file, so that a program that reads no input blocks nobody.
    with tempfile.TemporaryFile() as stdin:
        stdin.write(prompt.encode())
        stdin.seek(0)
        with _started(invocation, stdin) as child:
            stdout, stderr = _Drain(child.stdout, _MOST_BYTES), _Drain(child.stderr, _TAIL_BYTES)
            while child.poll() is None and not stdout.overflowed and time.monotonic() < deadline:
                meanwhile()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.1)
            status = child.poll()
    printed = stdout.text()
    return Finished(
        "flood" if stdout.overflowed else "late" if status is None else status, printed, stderr.text()
    )
