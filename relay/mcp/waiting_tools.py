"""Tools for what waits: for the caller, or for others."""

from typing import Annotated

from pydantic import Field

from relay.http.holding import LONGEST_WAIT_SECONDS
from relay.mcp import views
from relay.mcp.context import HELD_SECONDS, Context
from relay.mcp.tools import AsSession, Everywhere, Result, Toolbox, query
from relay.participants import listening, unread
from relay.participants.needs import of_machine
from relay.participants.schemas import UnreadQuery
from relay.shapes import Input, Natural, Omittable

tool = Toolbox()

_PAGE = 20
_NEEDS = 50
_AGAIN = "These now count as read. To see one again, call read with its entry_id."


class Wait(AsSession):
    after: Omittable[Natural] = None
    seconds: Annotated[int, Field(ge=0, le=LONGEST_WAIT_SECONDS)] = 30
    everything: bool = False


@tool(read_only=True)
async def wait(context: Context, arguments: Wait) -> Result:
    """Unread messages to you, or `everything` unread."""
    session_id, everything = await context.session_id(), arguments.everything
    again = arguments.after is not None if everything else bool(arguments.after)
    after = cursor = arguments.after or 0
    if everything and not again:
        # What an MCP client read before there were markers is not known, so it is not given again.
        after, cursor = await context.read(unread.bounds, session_id)
    wanted = query(UnreadQuery, scope="all" if everything else "addressed", after=after, limit=_PAGE)
    seconds = min(arguments.seconds, HELD_SECONDS)
    found = await listening.wait(context.call, context.room.room_id, session_id, wanted, seconds, again=again)
    entries = found["entries"]
    return {"entries": await views.shown(context, entries)} | views.compact(
        you_owe=found["owed"],
        has_more=found["has_more"],
        next={"after": entries[-1]["entry_id"] if entries else cursor} | views.compact(everything=everything),
        again=entries and _AGAIN,
    )


@tool(read_only=True)
async def needs(caller: Everywhere, arguments: Input) -> Result:
    """Your owed answers, approvals and self-paused rooms."""
    found = await caller.call.read(of_machine, caller.machine)
    shown = [
        views.compact(
            kind=each["kind"],
            room=each["room_name"],
            as_name=each["name"],
            entry_id=each["entry_id"],
            round_id=each.get("round_id"),
            council_id=each.get("council_id"),
            author=views.author(each),
            summary=each["summary"],
        )
        for each in found["entries"][:_NEEDS]
    ]
    return {"needs": shown} | views.compact(has_more=len(found["entries"]) > _NEEDS)
