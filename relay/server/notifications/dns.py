"""Looking a host's name up, so that a name server that hangs delays only those who need it."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from ipaddress import ip_address

from relay.server.platform.db.gate import Gate
from relay.server.platform.webhook_rule import Address
from relay.shared.errors import Refusal

THREADS = 64
_PATIENCE_SECONDS = 2

# Apart from the threads with which the database is looked up.
_threads = ThreadPoolExecutor(THREADS, "resolver")
_turns = Gate(THREADS, _PATIENCE_SECONDS)
_under_way: dict[tuple[str, bytes], asyncio.Task[list[Address]]] = {}


async def addresses(lane: str, host: bytes) -> list[Address]:
    """Empty if none was found. A lane's callers share the look-up of one name."""
    with suppress(ValueError):
        return [ip_address(host.decode())]
    if (key := (lane, host)) not in _under_way:
        _under_way[key] = asyncio.create_task(_look_up(lane, host))
        _under_way[key].add_done_callback(lambda _: _under_way.pop(key))
    # A thread cannot be stopped, so its turn outlasts a caller that gives up.
    return await asyncio.shield(_under_way[key])


async def _look_up(lane: str, host: bytes) -> list[Address]:
    look_up = partial(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    with suppress(OSError, Refusal):
        await _turns.enter(lane)
        try:
            found = await asyncio.get_running_loop().run_in_executor(_threads, look_up)
        finally:
            _turns.leave(lane)
        return list(dict.fromkeys(ip_address(each[4][0]) for each in found))
    return []
