"""Entries with their Markdown as HTML, in which nothing can run or load."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Query
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from relay.db.gate import Gate
from relay.history import operations as history
from relay.history.schemas import LogQuery, NamedEntry
from relay.http.call import Call
from relay.http.routing import Router
from relay.machines.callers import AsMember
from relay.shapes import Answer, Id

route = Router("/relay/v1/rooms/{room_id}", "History")


def _fit_the_page(state: StateCore) -> None:
    for token in state.tokens:
        # A column's alignment is an inline style, which the page's policy forbids.
        token.attrs.pop("style", None)
        if token.type.startswith("heading_"):
            token.tag = "h3" if token.tag in ("h1", "h2") else "h4"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"rel": "noopener noreferrer", "target": "_blank"}


# Without its rule, an image is a link. The library itself leaves a `javascript:` link as text.
_markdown = MarkdownIt("js-default", {"html": False, "breaks": True}).disable("image")
_markdown.core.ruler.push("fit_the_page", _fit_the_page)

# A full page can take a second, so it is rendered beside the event loop, one at a time.
_thread = ThreadPoolExecutor(1, thread_name_prefix="markdown")
_turns = Gate(1, patience=3)


class RenderedEntry(NamedEntry):
    html: str


class RenderedPage(Answer):
    entries: list[RenderedEntry]
    has_more: bool


def _rendered(entries: list[NamedEntry]) -> list[RenderedEntry]:
    return [{**entry, "html": _markdown.render(entry["content"])} for entry in entries]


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
