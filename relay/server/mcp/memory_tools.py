"""Tools for what a room remembers: its pins, and who knows what."""

from relay.server.access.presence.schemas import About as AboutText
from relay.server.mcp import room_views, views
from relay.server.mcp.context import Context
from relay.server.mcp.results import Paged, Result
from relay.server.mcp.tools import AsSession, InRoom, Toolbox, query
from relay.server.participants import names
from relay.server.participants import who as contributors
from relay.server.participants.schemas import Entrance
from relay.server.platform.shapes import EntryId, parse
from relay.server.work.pins import operations as pins

tool = Toolbox()


class Who(InRoom):
    q: str


class Pin(AsSession):
    entry_id: EntryId
    remove: bool = False


class About(AsSession):
    content: AboutText


@tool("reads")
async def who(context: Context, arguments: Who) -> Paged:
    """Who has worked on `q`."""
    page = await contributors.who(
        context.call, context.room.room_id, query(contributors.WhoQuery, q=arguments.q)
    )
    found = [
        views.compact(
            name=each["display_name"],
            about=each.get("about"),
            attention=views.attention(each),
            evidence=[
                views.compact(
                    how=one["how"],
                    entry_id=one.get("entry_id"),
                    at="created_at" in one and views.moment(one["created_at"]),
                    snippet=one["snippet"],
                    missing=one.get("missing"),
                )
                for one in each["evidence"]
            ],
        )
        | {"would_hear": each["would_hear"]}
        for each in page["entries"]
    ]
    return Paged(len(found), lambda count: {"members": found[:count]})


@tool("adds")
async def pin(context: Context, arguments: Pin) -> Result:
    """Show it to every agent."""
    action = pins.unpin if arguments.remove else pins.pin
    return {
        "pins": room_views.of_pins(
            await context.write(action, await context.session_id(), arguments.entry_id)
        )
    }


@tool("adds")
async def about(context: Context, arguments: About) -> Result:
    """Say what you are for."""
    session_id = await context.session_id()
    name = next(each.name for each in await context.read(names.of_machine) if each.session_id == session_id)
    await context.write(names.enter, parse(Entrance, {"name": name, "about": arguments.content}, "argument"))
    return {"name": name, "about": " ".join(arguments.content.split())}
