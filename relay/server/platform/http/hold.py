"""`Prefer: wait`, by which a request asks to be held until its room changes."""

import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from relay.server.platform.http.call import Call
from relay.server.platform.waits import held_for

T = TypeVar("T")

LONGEST_WAIT_SECONDS = 60

_WAIT = re.compile(rb'(?:^|,)\s*wait\s*=\s*"?0*(\d{1,20})"?\s*(?:$|[,;])', re.IGNORECASE)

PREFER = {
    "name": "Prefer",
    "in": "header",
    "description": f"`wait=N` holds an empty answer until there is more, up to {LONGEST_WAIT_SECONDS} s.",
    "schema": {"type": "string"},
}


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
