from functools import partial
from operator import itemgetter
from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsMember
from relay.server.messages.entries import pages, polls
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.entries.schemas import (
    PAGE_ENTRIES,
    EntriesQuery,
    Entry,
    EntryPage,
    InboxQuery,
    PendingQuery,
    ThreadPage,
    ThreadsQuery,
)
from relay.server.platform.db import hints
from relay.server.platform.http.call import Call
from relay.server.platform.http.hold import PREFER, held
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id

route = Router("/v1/rooms/{room_id}", "Entries")


async def _poll(
    call: Call, box: polls.Box, room_id: str, session_id: str, after: int, rows: int
) -> list[Entry]:
    poll = polls.Poll(
        credential=call.credential, room_id=room_id, session_id=session_id, after=after, rows=rows
    )
    found = await call.read_together(box.look, poll)
    return await call.read(box.fetch, poll) if found is None else found


@route("GET", "/inbox", headers=[PREFER])
async def read_inbox(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[InboxQuery, Query()]
) -> EntryPage:
    """Entries that pinged one of the caller's sessions and are still open. Reading consumes nothing.

    It is 403 unless the session's lease is live, as are `pending` and `receipts`.
    """
    read = partial(_poll, call, polls.INBOX, room_id, query.session_id, query.after, query.limit + 1)
    found = await held(call, room_id, hints.inbox_of(query.session_id), read, bool)
    return pages.page_of(found, query.after, query.limit)


@route("GET", "/pending", headers=[PREFER])
async def read_pending(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[PendingQuery, Query()]
) -> list[Entry]:
    """Entries to which one of the caller's sessions owes a reply."""
    read = partial(_poll, call, polls.PENDING, room_id, query.session_id, 0, PAGE_ENTRIES)
    found = await held(call, room_id, hints.inbox_of(query.session_id), read, bool)
    return fit(found, PAGE_ENTRIES, lambda page, _: page)[0]


@route("GET", "/entries", errors=[404], headers=[PREFER])
async def read_entries(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[EntriesQuery, Query()]
) -> EntryPage:
    """The room's log, or one thread, upward from the cursor `after`.

    A page ends at `limit`, or before it would pass 256 KiB. A `thread_id` that is not in the room is 404,
    and one that is not a thread's first entry is 400 `invalid_thread`.
    """
    read = partial(call.read, pages.entries, credential, room_id, query)
    return await held(call, room_id, hints.LOG, read, itemgetter("entries"))


@route("GET", "/threads")
async def read_threads(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[ThreadsQuery, Query()]
) -> ThreadPage:
    """The room's threads, upward from the cursor `after`."""
    return await call.read(pages.threads, credential, room_id, query)


@route("GET", "/entries/{entry_id}", errors=[404])
async def read_entry(call: Call, credential: AsMember, room_id: Id, entry_id: Digits[EntryId]) -> Entry:
    """One entry, with the current state of its replies."""
    return await call.read(pages.entry, credential, room_id, entry_id)
