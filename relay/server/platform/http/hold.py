"""Holding a request open until its room changes."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from relay.server.platform.http.call import Call
from relay.server.platform.waiters import Waiter
from relay.shared.errors import Code, Refusal

T = TypeVar("T")

LONGEST_WAIT_SECONDS = 60
RETRY_SECONDS = 1.0
_LONGEST_TRUST_SECONDS = 25

_WAIT = re.compile(rb'(?:^|,)\s*wait\s*=\s*"?0*(\d{1,20})"?\s*(?:$|[,;])', re.IGNORECASE)

PREFER = {
    "name": "Prefer",
    "in": "header",
    "description": f"`wait=N` holds an empty answer until there is more, up to {LONGEST_WAIT_SECONDS} s.",
    "schema": {"type": "string"},
}


def slow_poll_seconds() -> float:
    """How long a waiter trusts the hints. It varies, so that those who came together do not look together."""
    return random.uniform(15, _LONGEST_TRUST_SECONDS)


@contextmanager
def waiting(call: Call, room_id: str, *topics: str) -> Iterator[Waiter]:
    """Enter this before the first read, so that no change falls between a read and the wait."""

    async def end_with_the_client() -> None:
        while (await call.receive())["type"] != "http.disconnect":
            pass
        waiter.end()

    call.held = True
    # A crowd that one entry wakes must not queue ahead of gateways' polls.
    call.lane += " waiting"
    with call.worker.waiters.waiting(room_id, topics) as waiter:
        watching = asyncio.create_task(end_with_the_client())
        try:
            yield waiter
        finally:
            watching.cancel()


def preferred_wait(call: Call) -> int | None:
    """The seconds of `Prefer: wait`, which the answer then confirms. A malformed preference is ignored."""
    wait = _WAIT.search(call.list_header(b"prefer"))
    if wait is None:
        return None
    seconds = min(int(wait[1]), LONGEST_WAIT_SECONDS)
    call.answer_headers = {"preference-applied": f"wait={seconds}"}
    return seconds


async def held(
    call: Call, room_id: str, topic: str, read: Callable[[], Awaitable[T]], found: Callable[[T], object]
) -> T:
    """Read once, or under `Prefer: wait` until something is `found`."""
    seconds = preferred_wait(call)
    return await (read() if seconds is None else held_for(seconds, call, room_id, topic, read, found))


async def held_for(
    seconds: int,
    call: Call,
    room_id: str,
    topic: str,
    read: Callable[[], Awaitable[T]],
    found: Callable[[T], object],
) -> T:
    until, failed = time.monotonic() + seconds, False
    with waiting(call, room_id, topic) as waiter:
        answer = await read()
        while not found(answer) and not waiter.ended and (left := until - time.monotonic()) > 0:
            # It looks when its time is up in any case, so it need not look just before.
            trusted = left if left <= _LONGEST_TRUST_SECONDS else slow_poll_seconds()
            await waiter.woken(min(left, RETRY_SECONDS) if failed else trusted)
            if waiter.ended:
                break
            call.restart_deadline()
            try:
                answer, failed = await read(), False
            except Refusal as refusal:
                if refusal.code is not Code.ROOMS_UNAVAILABLE or time.monotonic() >= until:
                    raise
                failed = True
        return answer
