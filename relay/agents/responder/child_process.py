"""Running one program to its end, within a size, and leaving nothing of it behind."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import IO, NamedTuple, cast
from uuid import uuid4

from relay.agents.adapters import ON_CALL_VARIABLE
from relay.agents.responder import watchdog
from relay.agents.responder.adapter import Failure, Kind, Watch
from relay.agents.responder.programs import Invocation, environment

# An agent's output also holds all that its tools gave it.
_MOST_MEGABYTES = 32
_MOST_BYTES = _MOST_MEGABYTES * 2**20
TAIL = 65_536

# From the end of stdout and of stderr so far.
Foresee = Callable[[str, str], Failure | None]


class Finished(NamedTuple):
    status: int | Failure
    stdout: str
    stderr: str


class _Drain(threading.Thread):
    """Keeps the last `most` bytes of a pipe."""

    def __init__(self, pipe: IO[bytes] | None, most: int) -> None:
        super().__init__(daemon=True)
        self._pipe, self._most, self._kept = cast(BufferedReader, pipe), most, bytearray()
        self.total = 0
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read1():
                self._kept += chunk
                self.total += len(chunk)
                del self._kept[: -self._most]

    @property
    def overflowed(self) -> bool:
        return self.total > self._most

    def tail(self) -> str:
        return self._kept[-TAIL:].decode(errors="replace")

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


def run(invocation: Invocation, prompt: str, watch: Watch, foresee: Foresee) -> Finished:
    """A `Failure` from `watch` or `foresee` ends it, and is its status."""
    # A file, so that a program that reads no input blocks nobody.
    with tempfile.TemporaryFile() as stdin:
        stdin.write(prompt.encode(errors="replace"))
        stdin.seek(0)
        with _started(invocation, stdin) as child:
            stdout, stderr = _Drain(child.stdout, _MOST_BYTES), _Drain(child.stderr, TAIL)
            status: int | Failure | None = None
            seen = None
            while status is None and not stdout.overflowed:
                try:
                    watch.tick()
                    status = child.wait(0.1)
                except Failure as failure:
                    status = failure
                except subprocess.TimeoutExpired:
                    # Each second too, since an agent may keep its failure to its own records.
                    if seen != (seen := (stdout.total + stderr.total, int(time.monotonic()))):
                        status = foresee(stdout.tail(), stderr.tail())
    printed = stdout.text()
    if status is None or stdout.overflowed:
        status = Failure(Kind.OTHER, reason=f"its program printed more than {_MOST_MEGABYTES} MiB.")
    return Finished(status, printed, stderr.text())
