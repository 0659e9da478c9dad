"""The connections that this process keeps between calls, since a new one costs two round trips."""

import atexit
import os
import ssl
import time
from http.client import HTTPConnection
from threading import RLock

from relay.client.dial import Way

# Proxies close an idle connection after a minute or more.
KEPT_SECONDS = 50
# No common server closes one this soon, so a request that cannot be repeated will not cross its closing.
FRESH_SECONDS = 4
_MOST = 8


class _Idle:
    def __init__(self, way: Way, opened: HTTPConnection) -> None:
        self.way, self.opened = way, opened
        self.since, self.since_by_wall = time.monotonic(), time.time()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.since

    def is_usable(self) -> bool:
        # The monotonic clock stops while a laptop sleeps, and it may wake on another network.
        has_slept = abs(time.time() - self.since_by_wall - self.seconds) > 1
        if has_slept or self.seconds > KEPT_SECONDS:
            return False
        try:
            self.opened.sock.setblocking(False)
            self.opened.sock.recv(1)
        except OSError as error:
            return isinstance(error, BlockingIOError | ssl.SSLWantReadError)
        # The other end has closed it, or said something that answers no request.
        return False


# Oldest first. The lock protects the list, and is taken again if a finalizer makes a call.
_idle: list[_Idle] = []
_lock = RLock()


def take(way: Way, within_seconds: float) -> HTTPConnection | None:
    with _lock:
        for each in _idle[::-1]:
            if not each.is_usable():
                _drop(each)
            elif each.way == way and each.seconds <= within_seconds:
                _idle.remove(each)
                return each.opened
    return None


def keep(way: Way, opened: HTTPConnection) -> None:
    with _lock:
        _idle.append(_Idle(way, opened))
        if len(_idle) > _MOST:
            _drop(_idle[0])


def close(origin: str | None = None) -> None:
    """Those to one relay, or all."""
    with _lock:
        for each in _idle[:]:
            if origin in (None, each.way.origin):
                _drop(each)


def _drop(idle: _Idle) -> None:
    _idle.remove(idle)
    idle.opened.close()


def _leave_to_parent() -> None:
    """Closing a copy of a socket sends nothing."""
    global _lock
    _lock = RLock()
    close()


atexit.register(close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
