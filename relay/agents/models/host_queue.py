"""Taking turns at a local server, which is slower with two models at once than with one after the other."""

import ipaddress
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from relay.agents.models.address import Address
from relay.agents.responder.adapter import NotNow, Watch
from relay.shared.errors import CommandError

AT_ONCE_VARIABLE = "COUNCIL_MODELS_AT_ONCE"
ONE_QUEUE_VARIABLE = "COUNCIL_MODELS_ONE_QUEUE"
_MOST_AT_ONCE = 64


def at_once() -> int:
    typed = os.environ.get(AT_ONCE_VARIABLE, "").strip() or "1"
    if not (typed.isdecimal() and 1 <= int(typed) <= _MOST_AT_ONCE):
        raise CommandError(f"{AT_ONCE_VARIABLE} must be a number from 1 to {_MOST_AT_ONCE}.")
    return int(typed)


def queue_of(address: Address) -> str | None:
    """The same for every name of one server. None for a hosted provider: HTTPS at a public address."""
    parts = address.parts
    if address.is_provider:
        return None
    try:
        found = {ipaddress.ip_address(each[4][0]) for each in socket.getaddrinfo(parts.hostname, None)}
    except (OSError, ValueError):
        return None  # Only a proxy knows it, or nobody.
    if parts.scheme == "https" and all(each.is_global for each in found):
        return None
    if os.environ.get(ONE_QUEUE_VARIABLE, "").strip().lower() not in ("", "0", "false", "no"):
        return "all"
    host = min(found, key=lambda each: (each.version, each))
    name = "127.0.0.1" if str(host) in ("::1", "0.0.0.0") else host
    return f"{name} {parts.port or parts.scheme}"


def _first_free(locks: list[BaseFileLock]) -> BaseFileLock | None:
    for lock in locks:
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return lock
    return None


@contextmanager
def turn(address: Address, watch: Watch) -> Iterator[None]:
    """The locks are files, so they hold across processes, and end with one that is killed."""
    if (queue := queue_of(address)) is None:
        yield
        return
    # Not in a home: one person may have several, and a container none.
    folder = Path(tempfile.gettempdir(), f"council-relay-queues-{os.getuid() if os.name == 'posix' else ''}")
    stem = folder / sha256(queue.encode()).hexdigest()[:16]
    places: list[BaseFileLock] = [FileLock(f"{stem}.{number}") for number in range(at_once())]
    # Whoever waits holds this, so that one who has just had a turn cannot take the next too.
    door = FileLock(f"{stem}.next")

    def take() -> BaseFileLock | None:
        try:
            folder.mkdir(mode=0o700, exist_ok=True)
            return _first_free(places) if door.is_locked or _first_free([door]) else None
        except OSError:
            raise NotNow(
                "its model's queue cannot be used", f"Make {folder} writable, or set TMPDIR."
            ) from None

    with ExitStack() as held:
        for lock in (door, *places):
            held.callback(lock.release)
        if not take():
            with watch.queued():
                while not take():
                    watch.tick()
                    time.sleep(0.1)
        door.release()
        yield
