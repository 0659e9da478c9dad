"""Tools that convene a council, follow it and move in it."""

from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from relay.server.mcp import council_views, views
from relay.server.mcp.context import Context
from relay.server.mcp.files import Attaching, attached
from relay.server.mcp.read_tools import Page
from relay.server.mcp.results import Paged, Result
from relay.server.mcp.round_tools import AsConvener, WaitSeconds
from relay.server.mcp.tools import AsSession, Toolbox, query, shaped
from relay.server.mcp.write_tools import Recipients
from relay.server.participants import councils
from relay.server.participants.schemas import CouncilOpening, Moving
from relay.server.platform.shapes import EntryId, Omittable, Text
from relay.server.work.councils import view
from relay.server.work.councils.agenda import MoveKind
from relay.server.work.rounds.schemas import DeadlineSeconds, RoundsQuery
from relay.shared.errors import Refusal

tool = Toolbox()


def _as_pairs(given: object) -> object:
    """Models often send an object."""
    if isinstance(given, dict) and all(isinstance(each, str) for each in given.values()):
        return [f"{key}={value}" for key, value in given.items()]
    return given


Pairs = Annotated[
    list[Annotated[str, Field(pattern="^[^=]+=")]],
    Field(max_length=128, default_factory=list),
    BeforeValidator(_as_pairs),
]


class OpenCouncil(Attaching, AsConvener):
    content: Text
    members: Recipients = Field(default_factory=list)
    follows: Omittable[EntryId] = None
    agenda: Omittable[Text] = None
    roles: Pairs
    lenses: Pairs
    deadline_seconds: Omittable[DeadlineSeconds] = None
    wait_seconds: WaitSeconds = 0


class ReadCouncil(Page, AsSession):
    council_id: Omittable[EntryId] = None
    wait_seconds: WaitSeconds = 0


class Move(AsConvener):
    entry_id: EntryId
    move: MoveKind
    target: Omittable[Text] = None
    content: Text


def _split(pairs: list[str], left: str, right: str) -> list[dict[str, Any]]:
    return [
        {left: key.strip(), right: value.strip()} for key, _, value in (each.partition("=") for each in pairs)
    ]


async def _awaited(context: Context, council_id: int, seconds: int) -> Result | Paged:
    look = partial(context.read, view.view_for, council_id)
    glance = partial(context.read, view.glance, council_id)
    found = await context.hold(seconds, look, lambda council: council["state"] == "ended", glance)
    return await council_views.with_brief(context, found)


@tool("adds")
async def open_council(context: Context, arguments: OpenCouncil) -> Result | Paged:
    """Take a neutral question to a brief. Its end pings you. `agenda`: council, review, debate or TOML.
    `roles`: ["chair=NAME"]. `lenses`: ["NAME=cost"]. `follows`: an ended council.
    """
    roles, lenses = _split(arguments.roles, "role", "name"), _split(arguments.lenses, "name", "lens")
    async with attached(context, arguments) as files:
        opening = shaped(
            CouncilOpening, arguments, to=arguments.members, roles=roles, lenses=lenses, attachments=files
        )
        opened = await context.write(councils.open_council, await context.session_id(), opening)
    try:
        return await _awaited(context, opened["council_id"], arguments.wait_seconds)
    except Refusal as refusal:
        # The council is stored. An error would make the caller open another.
        return council_views.progress(opened) | {"wait_ended": f"{refusal.code}: {refusal.message}"}


@tool("reads")
async def council(context: Context, arguments: ReadCouncil) -> Result | Paged:
    """Its steps, then its brief. No id lists them."""
    if arguments.council_id is not None:
        return await _awaited(context, arguments.council_id, arguments.wait_seconds)
    page = await context.read(view.page, query(RoundsQuery, before=arguments.before, limit=arguments.limit))
    found = [council_views.summary(each) for each in page["entries"]]
    return views.backward("councils", found, page["has_more"], "council_id")


@tool("adds")
async def move(context: Context, arguments: Move) -> Result:
    """Answer a council's step. `target` is a step, or whom to ask."""
    moved = await context.write(councils.move, await context.session_id(), shaped(Moving, arguments))
    void = {"ordinary_answer_because": moved["void"]} if "void" in moved else {}
    return {"entry_id": moved["entry"]["entry_id"], **void}
