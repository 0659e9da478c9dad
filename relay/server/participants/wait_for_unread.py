"""Asking for what is unread, in the two ways that also show that somebody is there to hear it."""

import time
from contextlib import suppress
from operator import itemgetter

from relay.server.access.presence import attention
from relay.server.access.presence.access import check_own_session
from relay.server.participants import read_marker, unread
from relay.server.participants.schemas import CheckIn, Reading, Unread, UnreadQuery
from relay.server.platform.requester import Requester
from relay.server.platform.waits import held_for
from relay.shared.errors import Refusal


async def _unread(
    requester: Requester, room_id: str, session_id: str, query: UnreadQuery, *, again: bool = False
) -> Unread:
    lookup, values = unread.look_for(requester.credential, room_id, session_id, query, again=again)
    row = check_own_session(await requester.read_together(lookup.rows, values))
    if not (row["found"] or row["owed"]):
        return {"entries": [], "has_more": False, "owed": []}
    return await requester.read(unread.page, room_id, session_id, row, query)


async def wait(
    requester: Requester,
    room_id: str,
    session_id: str,
    query: UnreadQuery,
    seconds: int,
    *,
    again: bool = False,
) -> Unread:
    """The participant is listening for as long as this waits."""
    if not seconds:
        return await _unread(requester, room_id, session_id, query, again=again)
    own, ends = (requester.credential, room_id, session_id), time.monotonic() + seconds
    declared, until = False, None

    async def look() -> Unread:
        nonlocal declared, until
        found = await _unread(requester, room_id, session_id, query, again=again)
        if not (declared or found["entries"]):
            lasts = seconds + attention.BETWEEN_WAITS_SECONDS
            until = await requester.write_statement(attention.declare, *own, "listening", lasts)
            declared = True
        return found

    found = await held_for(
        seconds, requester, room_id, unread.topic(session_id, query.scope), look, itemgetter("entries")
    )
    requester.restart_deadline()
    if until and time.monotonic() < ends:
        with suppress(Refusal):  # It lapses by itself, and the messages matter more.
            await requester.write_statement(attention.stop_listening, *own, until)
    return found


async def check_in(requester: Requester, room_id: str, session_id: str, request: CheckIn) -> Unread:
    """All that a hook needs, in one request."""
    own = (requester.credential, room_id, session_id)
    if request.shown:
        await requester.write(read_marker.acknowledge, *own, Reading(entry_ids=request.shown))
    query = UnreadQuery.model_construct(scope="addressed", limit=request.limit)
    found = await _unread(requester, room_id, session_id, query)
    if "more_owed" in found:
        found = await requester.read(unread.with_newest_owed, room_id, session_id, found)
    await requester.write_statement(attention.declare, *own, request.attention)
    return found
