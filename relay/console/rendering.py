"""Entries' Markdown, their files of code and councils' briefs, as HTML."""

from typing import Annotated, NotRequired, cast

from fastapi import Query
from pydantic import Field

from relay.attachments import reading
from relay.attachments.rules import Held, notice
from relay.attachments.schemas import File, Number, TextQuery
from relay.console import highlighting, markup
from relay.councils import reading as councils
from relay.councils.brief import Brief
from relay.db.sql import Db
from relay.errors import Code, Refusal
from relay.history import operations as history
from relay.history.schemas import LogQuery, NamedEntry, NamedPage
from relay.http.call import Call
from relay.http.routing import Router
from relay.jobs import aside
from relay.machines.callers import AsMember
from relay.participants import sent
from relay.participants.schemas import Recipient
from relay.shapes import Answer, Digits, EntryId, Id, Natural, Omittable

route = Router("/relay/v1/rooms/{room_id}", "History")

_BRIEF_CHARACTERS = 500_000


class RenderedQuery(LogQuery):
    sender: Annotated[
        Omittable[Id], Field(description="A session. Its entries that pinged somebody get `recipients`.")
    ] = None


class RenderedEntry(NamedEntry):
    html: str
    recipients: NotRequired[list[Recipient]]
    code_files: NotRequired[Annotated[list[Number], Field(description="Those that can be `highlighted`.")]]


class RenderedPage(Answer):
    entries: list[RenderedEntry]
    has_more: bool


class HighlightedPage(Answer):
    html: Annotated[str, Field(description="Text and spans, whose classes are Pygments' token types.")]
    next: NotRequired[Annotated[Natural, Field(description="Absent from the last page.")]]


class RenderedBrief(Answer):
    html: str
    whole: Annotated[bool, Field(description="False if it was too long, and only its beginning is here.")]


def _own_words(room_id: str, entry: NamedEntry) -> str:
    """Without the relay's list of its files, which the console draws itself."""
    files = [Held("", file["name"], file["size"]) for file in entry.get("attachments", ())]
    return entry["content"].removesuffix(notice(room_id, entry["entry_id"], files) if files else "")


def _code_pattern(file: File) -> str | None:
    return highlighting.code_pattern(file["name"]) if file["is_text"] else None


async def _page(
    db: Db, credential: bytes, room_id: str, query: RenderedQuery
) -> tuple[NamedPage, dict[int, list[Recipient]]]:
    page = await history.page(db, credential, room_id, query)
    own = [e["entry_id"] for e in page["entries"] if e["ping"] and e["author_session_id"] == query.sender]
    found = await sent.of_entries(db, room_id, own) if own else []
    return page, {each["entry_id"]: each["recipients"] for each in found}


@route("GET", "/rendered", errors=[404])
async def read_rendered(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[RenderedQuery, Query()]
) -> RenderedPage:
    """As `entries`, and each has `html`: its Markdown, with raw HTML and images off."""
    page, recipients = await call.read(_page, credential, room_id, query)
    rendered = await aside.run(
        call.lane, markup.render, [_own_words(room_id, entry) for entry in page["entries"]]
    )
    entries = [
        cast(RenderedEntry, {**entry, "html": html})
        for entry, html in zip(page["entries"], rendered, strict=True)
    ]
    for entry in entries:
        if entry["entry_id"] in recipients:
            entry["recipients"] = recipients[entry["entry_id"]]
        if code := [file["number"] for file in entry.get("attachments", ()) if _code_pattern(file)]:
            entry["code_files"] = code
    return {"entries": entries, "has_more": page["has_more"]}


@route("GET", "/entries/{entry_id}/attachments/{number}/highlighted", errors=[404], tag="Attachments")
async def read_highlighted(
    call: Call,
    credential: AsMember,
    room_id: Id,
    entry_id: Digits[EntryId],
    number: Digits[Number],
    query: Annotated[TextQuery, Query()],
) -> HighlightedPage:
    """As `text`, in colour. Only for a diff or code, which is known by its name."""
    stored = await call.read(reading.find, credential, room_id, entry_id, number)
    if (pattern := _code_pattern(stored.file)) is None:
        raise Refusal(Code.INVALID_REQUEST, "That file is neither a diff nor code. Download it.")
    page = await call.read(reading.text_page, credential, room_id, stored, query.start)
    html = await aside.run(call.lane, highlighting.render, pattern, page["text"])
    return {"html": html, "next": page["next"]} if "next" in page else {"html": html}


@route("GET", "/councils/{council_id}/brief/rendered", errors=[404], tag="Councils")
async def read_rendered_brief(
    call: Call, credential: AsMember, room_id: Id, council_id: Digits[EntryId]
) -> RenderedBrief:
    """As `brief`, in HTML, up to 500,000 characters of it."""
    text, whole = "", True
    async for part in Brief(call, await call.read(councils.get_for, credential, room_id, council_id)).parts():
        if not (whole := len(text) + len(part) <= _BRIEF_CHARACTERS):
            break
        text += part
    return {"html": await aside.run(call.lane, markup.render_brief, text), "whole": whole}
