"""Holding a request open until its room changes."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from relay.server.platform.requester import Requester
from relay.server.platform.waiters import Waiter
from relay.shared.errors import Code, Refusal

T = TypeVar("T")

RETRY_SECONDS = 1.0
_LONGEST_TRUST_SECONDS = 25


def slow_poll_seconds() -> float:
    """How long a waiter trusts the hints. It varies, so that those who came together do not look together."""
    return random.uniform(15, _LONGEST_TRUST_SECONDS)


@contextmanager
def waiting(requester: Requester, room_id: str, *topics: str) -> Iterator[Waiter]:
    """Enter this before the first read, so that no change falls between a read and the wait."""

    async def end_with_the_client() -> None:
        await requester.gone()
        waiter.end()

    requester.held = True
    # A crowd that one entry wakes must not queue ahead of gateways' polls.
    requester.lane += " waiting"
    with requester.worker.waiters.waiting(room_id, topics) as waiter:
        watching = asyncio.create_task(end_with_the_client())
        try:
            yield waiter
        finally:
            watching.cancel()


async def held_for(
    seconds: int,
    requester: Requester,
    room_id: str,
    topic: str | tuple[str, ...],
    read: Callable[[], Awaitable[T]],
    found: Callable[[T], object],
) -> T:
    until, failed = time.monotonic() + seconds, False
    with waiting(requester, room_id, *([topic] if isinstance(topic, str) else topic)) as waiter:
        answer = await read()
        while not found(answer) and not waiter.ended and (left := until - time.monotonic()) > 0:
            # It looks when its time is up in any case, so it need not look just before.
            trusted = left if left <= _LONGEST_TRUST_SECONDS else slow_poll_seconds()
            await waiter.woken(min(left, RETRY_SECONDS) if failed else trusted)
            if waiter.ended:
                break
            requester.restart_deadline()
            try:
                answer, failed = await read(), False
            except Refusal as refusal:
                if refusal.code is not Code.ROOMS_UNAVAILABLE or time.monotonic() >= until:
                    raise
                failed = True
        return answer
