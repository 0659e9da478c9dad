"""Tools for what waits: for the caller, or for others."""

from typing import Annotated

from pydantic import Field

from relay.server.mcp import task_views, views
from relay.server.mcp.context import HELD_SECONDS, Context
from relay.server.mcp.results import Paged, Result
from relay.server.mcp.tools import AsSession, Everywhere, Toolbox, query
from relay.server.participants import unread, wait_for_unread
from relay.server.participants.needs import NeedsQuery, cursor, of_machine
from relay.server.participants.schemas import UnreadQuery
from relay.server.platform.http.hold import LONGEST_WAIT_SECONDS
from relay.server.platform.shapes import Natural, Omittable

tool = Toolbox()

_PAGE = 20
_AGAIN = "These now count as read. To see one again, call read with its entry_id."


class Wait(AsSession):
    after: Omittable[Natural] = None
    seconds: Annotated[int, Field(ge=0, le=LONGEST_WAIT_SECONDS)] = 30
    everything: bool = False


@tool("reads")
async def wait(context: Context, arguments: Wait) -> Paged:
    """Unread messages to you, or `everything` unread."""
    session_id, everything = await context.session_id(), arguments.everything
    again = arguments.after is not None if everything else bool(arguments.after)
    after = resume = arguments.after or 0
    if everything and not again:
        # What an MCP client read before there were markers is not known, so it is not given again.
        after, resume = await context.read(unread.bounds, session_id)
    wanted = query(UnreadQuery, scope="all" if everything else "addressed", after=after, limit=_PAGE)
    seconds = min(arguments.seconds, HELD_SECONDS)
    found = await wait_for_unread.wait(
        context.call, context.room.room_id, session_id, wanted, seconds, again=again
    )
    entries = await views.of_entries(context, found["entries"])
    for place, entry in enumerate(found["entries"]):
        if entry["entry_id"] in found["owed"]:
            entries[place] = views.of_step(entry, entries[place], session_id)

    def first(count: int) -> Result:
        last = entries[count - 1]["entry_id"] if count else resume
        return {"entries": entries[:count]} | views.compact(
            you_owe=found["owed"],
            more_owed="more_owed" in found and f"{found['more_owed']} more. Call needs for them all.",
            has_more=found["has_more"] or count < len(entries),
            next={"after": last} | views.compact(everything=everything),
            again=count and _AGAIN,
        )

    return Paged(len(entries), first, views.first_ids(found["entries"]))


@tool("reads")
async def needs(caller: Everywhere, arguments: NeedsQuery) -> Paged:
    """What waits for you."""
    found = await caller.call.read(of_machine, caller.machine, arguments.after)
    advice = await caller.call.read(task_views.standings, caller, found["entries"])
    shown = [
        views.compact(
            kind=each["kind"],
            room=each["room_name"],
            as_name=each["name"],
            entry_id=each["entry_id"],
            round_id=each.get("round_id"),
            council_id=each.get("council_id"),
            task_id=each.get("task_id"),
            concern=each.get("concern"),
            author=each["author_display_name"],
            standing=advice.get(place),
            summary=each["summary"],
        )
        for place, each in enumerate(found["entries"])
    ]

    def first(count: int) -> Result:
        more = found["has_more"] or count < len(shown)
        rest = more and {"after": cursor(found["entries"][count - 1])}
        return {"needs": shown[:count]} | views.compact(has_more=more, next=rest)

    return Paged(len(shown), first)
