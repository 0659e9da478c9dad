"""Giving up on work whose cost a member chose."""

import signal
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class TooCostly(BaseException):
    """Not an `Exception`, which parsers swallow in places."""


def _give_up(*_: object) -> None:
    raise TooCostly


def within(seconds: float, work: Callable[[], T]) -> T | None:
    """None past that much processor time. Call it on a main thread, which alone can be interrupted."""
    signal.signal(signal.SIGPROF, _give_up)
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            return work()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except TooCostly:
        return None
