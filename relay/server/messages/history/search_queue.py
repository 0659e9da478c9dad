"""A tenant's searches run one at a time, and hold no connection while they wait.

No index answers a phrase of common words, or an exclusion alone, so one search can keep a core busy.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

from relay.server.access.machines.operations import Machine
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.history import search, search_query, search_ranking
from relay.server.messages.history.schemas import Hit, HitPage, SearchQuery
from relay.server.platform.db.sql import Sql
from relay.server.platform.jobs import process_pool
from relay.server.platform.jobs.one_per_lane import Turns
from relay.server.platform.requester import Requester
from relay.server.platform.shapes import MAX_INTEGER
from relay.shared.errors import Code, Refusal
from relay.shared.search_order import merged

_MOST_ROOMS = 100

_ROOMS = Sql(f"""
    SELECT room_id, room.name FROM members JOIN rooms room USING (room_id) JOIN tenants host USING (tenant_id)
    WHERE machine_id = :machine_id AND room.deleted_at IS NULL AND host.suspended_at IS NULL
        AND (CAST(:only AS uuid) IS NULL OR room_id = :only)
    LIMIT {_MOST_ROOMS + 1}
""")

_turns = Turns(lanes_at_once=8)


@asynccontextmanager
async def search_turn(requester: Requester) -> AsyncIterator[None]:
    async with _turns.take(requester.lane):
        requester.restart_deadline()
        yield


def _page(found: list[Hit], limit: int) -> HitPage:
    def wrap(entries: list[Hit], is_cut: bool) -> HitPage:
        if any("partial" in each for each in entries):
            return {"entries": entries, "has_more": False, "partial": True}
        return {"entries": entries, "has_more": is_cut}

    return wrap(*fit(found, limit, wrap))


async def _with_snippets(requester: Requester, found: search.Found, typed: str) -> list[Hit]:
    hits = cast(list[Hit], found.entries)
    if contents := [each["content"] for each in hits]:
        snippets = await process_pool.run(requester.lane, search_query.snippets, contents, typed, found.stems)
        for hit, snippet in zip(hits, snippets, strict=True):
            hit["snippet"] = snippet
    return hits


async def _whole(requester: Requester, room_id: str, query: SearchQuery) -> list[Hit]:
    async with search_turn(requester):
        found = await requester.read(search.find, requester.credential, room_id, query)
    return await _with_snippets(requester, found, query.q)


async def _partial(requester: Requester, room_id: str, query: SearchQuery) -> list[Hit]:
    # With `before`, newer entries may have had all the words.
    if query.match == "all" or query.before != MAX_INTEGER or len(search_query.terms(query.q)[0]) < 2:
        return []
    async with search_turn(requester):
        found, matches = await requester.read(search_ranking.best, requester.credential, room_id, query)
    return [
        {**hit, "partial": True, "missing": matches[hit["entry_id"]].missing}
        for hit in await _with_snippets(requester, found, query.q)
    ]


async def hits(requester: Requester, room_id: str, query: SearchQuery) -> HitPage:
    found = await _whole(requester, room_id, query) or await _partial(requester, room_id, query)
    return _page(found, query.limit)


async def in_every_room(requester: Requester, machine: Machine, query: SearchQuery) -> HitPage:
    search_query.text_query(query.q)
    only = machine.key and machine.key.room_id
    rooms = await requester.read(_ROOMS.rows, machine_id=machine.machine_id, only=only)
    if len(rooms) > _MOST_ROOMS:
        raise Refusal(Code.CONFLICT, f"This machine is in over {_MOST_ROOMS} rooms. Search one at a time.")
    found: list[Hit] = []
    for look in (_whole, _partial):
        pages: list[list[Hit]] = []
        for room_id, name in rooms:
            try:
                pages.append([{**hit, "room_name": name} for hit in await look(requester, room_id, query)])
            except Refusal as refusal:
                # The machine has left it meanwhile.
                if refusal.code is not Code.FORBIDDEN:
                    raise
        if found := merged(pages):
            break
    return _page(found, query.limit)
