"""Tools that read a room. They need no name."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from relay.server.access.presence.display_name import full_name, of_author
from relay.server.mcp import files, room_views, views
from relay.server.mcp.context import Context
from relay.server.mcp.results import Paged, Result, Shown, few
from relay.server.mcp.tools import AsSession, InRoom, Toolbox, query
from relay.server.messages.entries.schemas import PAGE_ENTRIES, Kind
from relay.server.messages.history import activity, search_queue
from relay.server.messages.history import operations as history
from relay.server.messages.history.schemas import BackwardQuery, LogQuery, SearchQuery
from relay.server.platform.shapes import EntryId, Natural, Omittable
from relay.server.work.pins import operations as pins
from relay.server.work.tasks import board

tool = Toolbox()

_PARTIAL = "No entry has all the words. These have some, best first."


class Page(InRoom):
    before: Omittable[EntryId] = None
    limit: Annotated[int, Field(ge=1, le=PAGE_ENTRIES)] = 20


class Read(Page, AsSession):
    after: Omittable[Natural] = None
    thread_id: Omittable[EntryId] = None
    entry_id: Omittable[EntryId] = None
    file: Omittable[Annotated[int, Field(ge=1)]] = None
    offset: Natural = 0

    @model_validator(mode="after")
    def _names_the_entry(self) -> Self:
        if (self.file or self.offset) and not self.entry_id:
            raise ValueError("file needs entry_id, and so does offset")
        return self


class Search(Page):
    q: str
    kind: Omittable[Kind] = None
    author: Omittable[str] = None
    all_rooms: bool = False


class Members(InRoom):
    offset: Natural = 0


@tool("reads")
async def members(context: Context, arguments: Members) -> Paged:
    """Who is here, rules and pins."""
    present = (await context.read(board.with_present_tasks))["sessions"]
    found = [
        views.compact(
            name=each["display_name"],
            state="standing" if each["standing"] else each["state"],
            attention=views.attention(each),
            about=each.get("about"),
            task=each.get("task"),
            wakeable=each["state"] == "idle" and each["wake_allowed"],
            you=each["session_id"] == context.default_session_id,
            this_machine=each["machine_id"] == context.machine.machine_id,
            session_id=each["session_id"],
        )
        for each in present
    ]
    found = sorted(found, key=lambda each: (each["name"], each["session_id"]))[arguments.offset :]
    rules = await room_views.rules(context, present)
    if not arguments.offset:
        rules |= views.compact(pins=room_views.of_pins(await context.read(pins.listed)))

    def first(count: int) -> Result:
        rest = count < len(found) and {"offset": arguments.offset + count}
        return rules | {"members": found[:count]} | views.compact(next=rest)

    return Paged(len(found), first)


@tool("reads")
async def threads(context: Context, arguments: Page) -> Paged:
    """Latest, and who owes an answer."""
    page = await context.read(
        activity.threads, query(BackwardQuery, before=arguments.before, limit=arguments.limit)
    )
    found = [
        views.compact(
            thread_id=each["thread_id"],
            title=each["title"],
            author=of_author(each),
            entries=each["entry_count"],
            last_entry_id=each["last_entry_id"],
            last_at=views.moment(each["last_entry_at"]),
            owed=few(
                [
                    {"by": full_name(debt["machine_name"], debt["title"]), "entry_id": debt["entry_id"]}
                    for debt in each["owed"]
                ]
            ),
        )
        for each in page["entries"]
    ]
    return views.backward("threads", found, page["has_more"], "last_entry_id")


async def _one_entry(context: Context, entry_id: int, offset: int) -> Paged:
    entry = await context.read(history.entry, entry_id)
    [view], text = await views.of_entries(context, [entry]), views.text_of(entry)[offset:]
    view.pop("cut", None)

    def first(count: int) -> Result:
        rest = count < len(text) and {"entry_id": entry_id, "offset": offset + count}
        return {"entries": [view | {"content": text[:count]}]} | views.compact(next=rest)

    return Paged(len(text), first, lambda count: Shown([entry_id] if count == len(text) else []))


@tool("reads")
async def read(context: Context, arguments: Read) -> Result | Paged:
    """Latest entries, those `after` an id, a thread, or one `entry_id` or its `file` 1, 2..."""
    if arguments.entry_id and arguments.file:
        return await files.shown(context, arguments.entry_id, arguments.file, arguments.offset)
    if arguments.entry_id is not None:
        return await _one_entry(context, arguments.entry_id, arguments.offset)
    upward = arguments.after is not None
    span = arguments.model_dump(include={"after", "before", "limit", "thread_id"}, exclude_none=True)
    page = await context.read(history.page, query(LogQuery, **span, order="oldest" if upward else "newest"))
    found = await views.of_entries(context, page["entries"])

    def first(count: int) -> Result:
        entries = found[:count] if upward else found[:count][::-1]
        more = page["has_more"] or count < len(found)
        last = entries[-1]["entry_id"] if entries else arguments.after or 0
        return {"entries": entries} | views.compact(
            next=views.compact(thread_id=arguments.thread_id) | {"after": last},
            has_more=upward and more,
            earlier=not upward
            and more
            and views.compact(thread_id=arguments.thread_id, before=entries[0]["entry_id"]),
        )

    return Paged(len(found), first, views.first_ids(page["entries"]))


@tool("reads")
async def search(context: Context, arguments: Search) -> Paged:
    """`q` is whole words, a "phrase", or, and -word."""
    wanted = query(SearchQuery, **arguments.model_dump(exclude={"room", "all_rooms"}), match="best")
    if arguments.all_rooms:
        page = await search_queue.in_every_room(context.call, context.machine, wanted)
    else:
        page = await search_queue.hits(context.call, context.room.room_id, wanted)
    found = [
        views.compact(
            entry_id=each["entry_id"],
            thread_id=each["thread_id"],
            author=each["author_display_name"],
            at=views.moment(each["created_at"]),
            snippet=each["snippet"],
            room=each.get("room_name"),
            lacks=each.get("missing"),
        )
        for each in page["entries"]
    ]
    if page.get("partial"):
        return Paged(len(found), lambda count: {"note": _PARTIAL, "entries": found[:count]})
    return views.backward("entries", found, page["has_more"], "entry_id")
