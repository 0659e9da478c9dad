"""A tenant's searches run one at a time, and hold no connection while they wait.

No index answers a phrase of common words, or an exclusion alone, so one search can keep a core busy.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from relay.server.messages.entries.page_limit import fit
from relay.server.messages.history import search, search_query
from relay.server.messages.history.schemas import Hit, HitPage, SearchQuery
from relay.server.platform.jobs import process_pool
from relay.server.platform.jobs.one_per_lane import Turns
from relay.server.platform.requester import Requester

_turns = Turns(lanes_at_once=8)


@asynccontextmanager
async def search_turn(requester: Requester) -> AsyncIterator[None]:
    async with _turns.take(requester.lane):
        requester.restart_deadline()
        yield


def _wrap(entries: list[Hit], has_more: bool) -> HitPage:
    return {"entries": entries, "has_more": has_more}


async def hits(requester: Requester, room_id: str, query: SearchQuery) -> HitPage:
    async with search_turn(requester):
        entries, stems = await requester.read(search.find, requester.credential, room_id, query)
    if not entries:
        return _wrap([], False)
    contents = [entry["content"] for entry in entries]
    snippets = await process_pool.run(requester.lane, search_query.snippets, contents, query.q, stems)
    found: list[Hit] = [{**entry, "snippet": text} for entry, text in zip(entries, snippets, strict=True)]
    return _wrap(*fit(found, query.limit, _wrap))
