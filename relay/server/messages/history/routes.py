from collections.abc import AsyncIterator
from typing import Annotated

import orjson
from fastapi import Query
from starlette.responses import StreamingResponse

from relay.server.access.machines.callers import AsMachine, AsMember
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import require_member
from relay.server.messages.history import activity, markdown_export, operations, search_queue
from relay.server.messages.history.schemas import (
    ActivityPage,
    BackwardQuery,
    ExportQuery,
    HitPage,
    LogQuery,
    NamedEntry,
    NamedPage,
    SearchQuery,
)
from relay.server.platform.db.sql import Db
from relay.server.platform.http.answers import JsonLines, Markdown
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id

route = Router("/relay/v1/rooms/{room_id}", "History")


@route("GET", "/entries", errors=[404])
async def read_history(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[LogQuery, Query()]
) -> NamedPage:
    """The room's log or one thread, newest first unless asked otherwise, with its authors' names.

    While `has_more` is true, pass the last id as `before`. With `order=oldest`, pass it as `after`.
    """
    return await call.read(operations.page, credential, room_id, query)


@route("GET", "/entries/{entry_id}", errors=[404])
async def read_named_entry(
    call: Call, credential: AsMember, room_id: Id, entry_id: Digits[EntryId]
) -> NamedEntry:
    """One entry, with its author's names."""
    return await call.read(operations.entry, credential, room_id, entry_id)


@route("GET", "/threads")
async def read_activity(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[BackwardQuery, Query()]
) -> ActivityPage:
    """Threads by latest activity, with who still owes an answer.

    Page by `last_entry_id`. `owed` lists up to 200 sessions.
    """
    return await call.read(activity.threads, credential, room_id, query)


@route("GET", "/search")
async def search_room(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[SearchQuery, Query()]
) -> HitPage:
    """Full-text search of titles and content, whatever their case and accents.

    `author` is a session's title or id, a machine's id, or a member's name. `since` and `until` go by each
    entry's `created_at`.

    - Redacted text is never found.
    - An entry's first 8 KiB can be found at once, and the rest a moment later. For Chinese, Japanese,
      Korean and Thai, that is its first 400 characters.
    - A phrase is missed past an entry's first 16,000 words, or past the 255th use of one of its words.
    """
    return await search_queue.hits(call, room_id, query)


@route("GET", "/export", response_class=JsonLines, responses={200: {"content": {Markdown.media_type: {}}}})
async def export_room(
    call: Call, machine: AsMachine, room_id: Id, query: Annotated[ExportQuery, Query()]
) -> StreamingResponse:
    """The whole log: as JSON Lines, one entry a line, or as Markdown, thread after thread."""
    room = await call.read(rooms.find_for, machine, room_id)

    async def next_batch(db: Db, thread_id: int, after: int) -> list[NamedEntry]:
        await require_member(db, call.credential, room_id)
        if query.format == "markdown":
            return await operations.next_batch_by_thread(db, room_id, thread_id, after)
        return await operations.next_batch(db, room_id, after)

    async def parts() -> AsyncIterator[bytes]:
        if query.format == "markdown":
            yield f"# {markdown_export.inline(room.name)}\n\n".encode()
        cursor = (0, 0)
        while batch := await call.read(next_batch, *cursor):
            if query.format == "markdown":
                yield "".join(map(markdown_export.of_entry, batch)).encode()
            else:
                yield b"".join(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE) for entry in batch)
            cursor = batch[-1]["thread_id"], batch[-1]["entry_id"]
            call.restart_deadline()

    return Markdown(parts()) if query.format == "markdown" else JsonLines(parts())
