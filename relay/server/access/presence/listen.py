"""Waits during which a participant shows as listening."""

import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from operator import itemgetter
from typing import TypeVar

from relay.server.access.presence import attention
from relay.server.platform.db import hints
from relay.server.platform.requester import Requester
from relay.server.platform.waits import held_for
from relay.shared.errors import Refusal

T = TypeVar("T")
Facts = Mapping[str, object]
Convened = TypeVar("Convened", bound=Facts)


async def listen(
    seconds: int,
    requester: Requester,
    room_id: str,
    who: Callable[[T], str],
    topic: str,
    read: Callable[[], Awaitable[T]],
    is_found: Callable[[T], object],
) -> T:
    """`who` gives the session, from what was read. It is listening only if it is one of the caller's own."""
    own, ends = (requester.credential, room_id), time.monotonic() + seconds
    declared, until = False, None

    async def look() -> T:
        nonlocal declared, until
        found = await read()
        if not (declared or is_found(found)):
            lasts = seconds + attention.BETWEEN_WAITS_SECONDS
            until = await requester.write_statement(attention.declare, *own, who(found), "listening", lasts)
            declared = True
        return found

    try:
        found = await held_for(seconds, requester, room_id, topic, look, is_found)
    finally:
        requester.restart_deadline()
    if until and time.monotonic() < ends:
        with suppress(Refusal):  # It lapses by itself, and the messages matter more.
            await requester.write_statement(attention.stop_listening, *own, who(found), until)
    return found


async def as_convener(
    seconds: int | None,
    requester: Requester,
    room_id: str,
    read: Callable[[], Awaitable[Convened]],
    is_found: Callable[[Facts], object],
    glance: Callable[[], Awaitable[Facts]] | None,
) -> Convened:
    """Wait for a round or a council. `glance` reads just enough for `is_found`, and spares reading it all."""
    if not seconds:
        return await read()
    whole: Convened | None = None

    async def look() -> Facts:
        nonlocal whole
        whole = None
        if glance and not is_found(seen := await glance()):
            return seen
        whole = await read()
        return whole

    await listen(
        seconds, requester, room_id, itemgetter("convener_session_id"), hints.CHANGES, look, is_found
    )
    return whole or await read()
