"""Entries' Markdown, their files of code and councils' briefs, as HTML."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import Annotated, Literal, NotRequired, cast

from fastapi import Query
from pydantic import Field

from relay.server.access.machines.callers import AsMember
from relay.server.console import display_names, highlight, markup
from relay.server.messages.attachments import contents
from relay.server.messages.attachments.schemas import File, Number, TextQuery
from relay.server.messages.entries import events
from relay.server.messages.entries.schemas import EntryEvent, TextRole
from relay.server.messages.history import operations as history
from relay.server.messages.history.markdown_export import block
from relay.server.messages.history.schemas import LogQuery, NamedEntry
from relay.server.participants import sent
from relay.server.participants.schemas import Recipient
from relay.server.platform.db.sql import Db
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.jobs import process_pool
from relay.server.platform.shapes import Answer, Digits, EntryId, Id, Input, Natural, Omittable
from relay.server.work.councils import view as councils
from relay.server.work.councils.brief import Brief
from relay.server.work.rounds import view as rounds
from relay.shared.errors import Code, Refusal

route = Router("/relay/v1/rooms/{room_id}", "History")

_BRIEF_CHARACTERS = 500_000
# In place of what is there for gateways and terminals. The console draws an entry's files itself.
_FOR_PEOPLE: dict[TextRole, str] = {
    "files": "",
    "directions": "",
    "command": "",
    "id": "",
    "interrupted": "did not answer",
}


def _for_people(content: str, event: EntryEvent | None) -> list[str]:
    """The entry's own words and the answers that the relay quoted in it, by turns."""
    pieces, at = [""], 0
    for part in events.marked(content, event).parts:
        before, said = content[at : part["start"]], content[part["start"] : part["end"]]
        if part["role"] in _FOR_PEOPLE:
            pieces[-1] += before + _FOR_PEOPLE[part["role"]]
        elif part["role"] == "answer" and said.startswith("> "):
            pieces[-1] += before
            pieces += ["\n".join(line.removeprefix(">").removeprefix(" ") for line in said.split("\n")), ""]
        else:
            continue
        at = part["end"]
    pieces[-1] += content[at:]
    return pieces


def _joined(pieces: Iterable[str]) -> str:
    """Each answer was rendered by itself, so it cannot leave its quotation."""
    return "".join(
        f'<blockquote class="answer">{html}</blockquote>' if place % 2 else html
        for place, html in enumerate(pieces)
    )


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
    pinged: Annotated[
        list[display_names.Known], Field(description="Whom these ping, also those who have left.")
    ]
    unsealed_placeholders: Annotated[
        list[EntryId], Field(description="Those of `thread_id` whose answers are now in the log.")
    ]


class HighlightedPage(Answer):
    html: Annotated[str, Field(description="Text and spans, whose classes are Pygments' token types.")]
    next: NotRequired[Annotated[Natural, Field(description="Absent from the last page.")]]


class RenderedBriefQuery(Input):
    part: Annotated[
        Omittable[Literal["recommendation"]],
        Field(description="Only that, and the dissent that came with it."),
    ] = None


class RenderedBrief(Answer):
    html: str
    whole: Annotated[bool, Field(description="False if it was too long, and only its beginning is here.")]


def _code_pattern(file: File) -> str | None:
    return highlight.code_pattern(file["name"]) if file["is_text"] else None


async def _page(
    db: Db, credential: bytes, room_id: str, query: RenderedQuery
) -> tuple[RenderedPage, list[list[str]]]:
    """All but the HTML, which is made from these texts without holding a connection."""
    page = await history.page(db, credential, room_id, query)
    entries = {each["entry_id"]: cast(RenderedEntry, each) for each in page["entries"]}
    own = [
        each["entry_id"]
        for each in entries.values()
        if (each["ping"] and each["author_session_id"] == query.sender)
        # Only `recipients` tells one who declined from one who could not be reached.
        or any(reply["state"] == "unavailable" for reply in each.get("replies", ()))
    ]
    for each in await sent.of_entries(db, room_id, own) if own else []:
        entries[each["entry_id"]]["recipients"] = each["recipients"]
    texts = [_for_people(e["content"], e.get("event")) for e in entries.values()]
    thread_id = query.thread_id
    return {
        "entries": list(entries.values()),
        "has_more": page["has_more"],
        "pinged": await display_names.pinged_by(db, room_id, page["entries"]),
        "unsealed_placeholders": await rounds.unsealed_placeholders(db, thread_id) if thread_id else [],
    }, texts


@route("GET", "/rendered", errors=[404])
async def read_rendered(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[RenderedQuery, Query()]
) -> RenderedPage:
    """As `entries`, and each has `html`: its Markdown, with raw HTML and images off."""
    page, texts = await call.read(_page, credential, room_id, query)
    rendered = iter(await process_pool.run(call.lane, markup.render, list(chain.from_iterable(texts))))
    for entry, pieces in zip(page["entries"], texts, strict=True):
        entry["html"] = _joined(islice(rendered, len(pieces)))
        if code := [file["number"] for file in entry.get("attachments", ()) if _code_pattern(file)]:
            entry["code_files"] = code
    return page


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
    stored = await call.read(contents.find, credential, room_id, entry_id, number)
    if (pattern := _code_pattern(stored.file)) is None:
        raise Refusal(Code.INVALID_REQUEST, "That file is neither a diff nor code. Download it.")
    page = await call.read(contents.text_page, credential, room_id, stored, query.start)
    html = await process_pool.run(call.lane, highlight.render, pattern, page["text"])
    return {"html": html, "next": page["next"]} if "next" in page else {"html": html}


@route("GET", "/councils/{council_id}/brief/rendered", errors=[404], tag="Councils")
async def read_rendered_brief(
    call: Call,
    credential: AsMember,
    room_id: Id,
    council_id: Digits[EntryId],
    query: Annotated[RenderedBriefQuery, Query()],
) -> RenderedBrief:
    """As `brief`, in HTML, up to 500,000 characters of it."""
    text, whole = "", True
    council = await call.read(councils.get_for, credential, room_id, council_id)
    # Fenced, so that each text is then rendered as the message that it was.
    brief = Brief(call, council, block)
    async for part in brief.recommendation() if query.part else brief.parts():
        if not (whole := len(text) + len(part) <= _BRIEF_CHARACTERS):
            break
        text += part
    return {"html": await process_pool.run(call.lane, markup.render_brief, text), "whole": whole}
