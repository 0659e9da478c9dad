"""Entries with their Markdown as HTML."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Query

from relay.console import markup
from relay.db.gate import Gate
from relay.history import operations as history
from relay.history.schemas import LogQuery, NamedEntry
from relay.http.call import Call
from relay.http.routing import Router
from relay.machines.callers import AsMember
from relay.shapes import Answer, Id

route = Router("/relay/v1/rooms/{room_id}", "History")


# A full page can take a second, so it is rendered beside the event loop, one at a time.
_thread = ThreadPoolExecutor(1, thread_name_prefix="markdown")
_turns = Gate(1, patience=3)


class RenderedEntry(NamedEntry):
    html: str


class RenderedPage(Answer):
    entries: list[RenderedEntry]
    has_more: bool


def _rendered(entries: list[NamedEntry]) -> list[RenderedEntry]:
    rendered = markup.render(entry["content"] for entry in entries)
    return [{**entry, "html": html} for entry, html in zip(entries, rendered, strict=True)]


@route("GET", "/rendered", errors=[404])
async def read_rendered(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[LogQuery, Query()]
) -> RenderedPage:
    """As `entries`, and each has `html`: its Markdown, with raw HTML and images off."""
    page = await call.read(history.page, credential, room_id, query)
    await _turns.enter(call.lane)
    try:
        entries = await asyncio.get_running_loop().run_in_executor(_thread, _rendered, page["entries"])
    finally:
        _turns.leave()
    return {"entries": entries, "has_more": page["has_more"]}
