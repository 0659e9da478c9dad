"""Waiting for messages, and what each way of waiting shows of a participant's attention."""

import hashlib
from collections.abc import Awaitable
from operator import itemgetter

import orjson

from relay.server.access.presence import attention
from relay.server.access.presence.access import check_own_session
from relay.server.access.presence.listen import listen
from relay.server.messages.entries import pages
from relay.server.participants import read_marker, recap, sent, unread
from relay.server.participants.schemas import CheckIn, News, Reading, Sent, Unread, UnreadQuery
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Row
from relay.server.platform.requester import Requester
from relay.server.platform.waits import held_for
from relay.server.work.pins import listing as pins

# Enough for several hooks, while word of what they showed is on its way.
_NEWS_ENTRIES = 15


async def _unread(
    requester: Requester, room_id: str, session_id: str, query: UnreadQuery, *, again: bool = False
) -> tuple[Unread, Row]:
    """And what the same look found of the room."""
    lookup, values = unread.look_for(requester.credential, room_id, session_id, query, again=again)
    row = check_own_session(await requester.read_together(lookup.rows, values, light=False))
    if not (row["found"] or row["owed"]):
        return {"entries": [], "has_more": False, "owed": []}, row
    return await requester.read(unread.page, room_id, session_id, row, query), row


async def wait(
    requester: Requester,
    room_id: str,
    session_id: str,
    query: UnreadQuery,
    seconds: int,
    *,
    again: bool = False,
) -> Unread:
    async def read() -> Unread:
        return (await _unread(requester, room_id, session_id, query, again=again))[0]

    if query.scope == "all" and not again:
        await requester.read(unread.keep_tidy, requester.credential, room_id, session_id)
    if not seconds:
        return await read()
    topic = unread.topic(session_id, query.scope)
    return await listen(seconds, requester, room_id, lambda _: session_id, topic, read, itemgetter("entries"))


async def answers(requester: Requester, room_id: str, entry_id: int, seconds: int) -> Sent:
    """Wait until nobody owes the entry a reply. Only its author's own client can declare it listening."""

    def read() -> Awaitable[Sent]:
        return requester.read(sent.of_entry, requester.credential, room_id, entry_id)

    if not seconds:
        return await read()
    author = (await requester.read(pages.entry, requester.credential, room_id, entry_id))["author_session_id"]
    return await listen(seconds, requester, room_id, lambda _: author, hints.CHANGES, read, sent.is_settled)


async def _pings(requester: Requester, room_id: str, session_id: str, limit: int) -> tuple[Unread, bool]:
    query = UnreadQuery.model_construct(scope="addressed", limit=limit)
    found, row = await _unread(requester, room_id, session_id, query)
    if "more_owed" in found:
        found = await requester.read(unread.with_newest_owed, room_id, session_id, found)
    if row["has_pins"] and (pinned := await requester.read(pins.of_room, room_id)):
        found["pins"] = pinned
    return found, row["is_paused"]


async def check_in(requester: Requester, room_id: str, session_id: str, request: CheckIn) -> Unread:
    """All that a hook needs, in one request."""
    own = (requester.credential, room_id, session_id)
    if request.shown:
        await requester.write(read_marker.acknowledge, *own, Reading(entry_ids=request.shown))
    found, _ = await _pings(requester, room_id, session_id, request.limit)
    if request.recap:
        found["tasks"], found["subjects"] = await requester.read(recap.of_session, *own, found["owed"])
    await requester.write_statement(attention.declare, *own, request.attention)
    return found


async def news(requester: Requester, room_id: str, session_id: str, known: str, seconds: int) -> News:
    """A copy is kept of this whether or not anybody would look at it, so it declares nothing."""

    async def read() -> News:
        found, paused = await _pings(requester, room_id, session_id, _NEWS_ENTRIES)
        tag = hashlib.blake2s(orjson.dumps([found, paused]), digest_size=12).hexdigest()
        return {"tag": tag, "paused": paused, "unread": found}

    answer = await read()
    if seconds and answer["tag"] == known:
        # With nothing in it to go stale, the room's other changes need not wake it.
        is_empty = not (answer["unread"]["entries"] or answer["unread"]["owed"])
        topics = (hints.inbox_of(session_id), *([] if is_empty else [hints.CHANGES]))
        answer = await held_for(seconds, requester, room_id, topics, read, lambda each: each["tag"] != known)
    return {"tag": known, "paused": answer["paused"]} if answer["tag"] == known else answer
