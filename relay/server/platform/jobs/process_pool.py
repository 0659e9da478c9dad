"""Calling a pure function of members' text in a side process.

A thread would not do: while it computes, the event loop waits for the interpreter's lock after every
system call, and for the whole of a regular expression.
"""

import asyncio
import atexit
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, ParamSpec, TypeVar, cast

from relay.server.platform.jobs.one_per_lane import Turns
from relay.shared.errors import Code, Refusal

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger(__name__)

# One for a busy tenant, one for jobs, and one that is still free. Each is started when it is first needed.
_PROCESSES = 3


class _Process:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "relay.server.platform.jobs.side_process"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A traceback may quote a message.
            stderr=subprocess.DEVNULL,
        )
        self._calls = cast(IO[bytes], self._child.stdin)
        self._results = cast(IO[bytes], self._child.stdout)

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def ask(self, call: Callable[[], T]) -> tuple[T, str | None]:
        self._calls.write(pickle.dumps(call))
        self._calls.flush()
        return cast(tuple[T, str | None], pickle.load(self._results))

    def end(self) -> None:
        self._child.kill()
        self._child.wait()
        self._results.close()
        with suppress(BrokenPipeError):
            self._calls.close()


_turns = Turns(_PROCESSES)
_idle: list[_Process] = []


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()


def _take() -> _Process:
    while _idle:
        if (process := _idle.pop()).alive:
            return process
        process.end()
    return _Process()


async def run(lane: str, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`function` must bound its own time, and its module must be quick to import."""
    async with _turns.take(lane):
        process = _take()
        try:
            result, failure = await asyncio.to_thread(process.ask, partial(function, *args, **kwargs))
        except (EOFError, OSError, pickle.UnpicklingError):
            process.end()
            log.warning("A side process ended")
            message = "The relay could not finish that. Try again."
            raise Refusal(Code.ROOMS_UNAVAILABLE, message, retry_after=1) from None
        except BaseException:
            # Nobody waits for its answer, which the next caller would take for its own.
            process.end()
            raise
        _idle.append(process)
    if failure:
        log.error("A side process failed", extra={"facts": {"error": failure}})
        raise RuntimeError(failure)
    return result
