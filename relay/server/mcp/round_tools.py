"""Tools that convene a round, steer it and record what came of it."""

from functools import partial
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from relay.server.mcp import council_views, round_views, views
from relay.server.mcp.context import Context
from relay.server.mcp.files import Attaching, attached
from relay.server.mcp.read_tools import Page
from relay.server.mcp.results import Paged, Result
from relay.server.mcp.tools import AsSession, InRoom, Toolbox, check_action, query, shaped
from relay.server.mcp.write_tools import Recipients
from relay.server.messages.history.search_queue import search_turn
from relay.server.participants import councils, messages, moderate
from relay.server.participants.schemas import Question
from relay.server.platform.http.hold import LONGEST_WAIT_SECONDS
from relay.server.platform.shapes import EntryId, Natural, Omittable, Text
from relay.server.work.councils import controls, state
from relay.server.work.councils import view as council_view
from relay.server.work.decisions import listing, thread_decision
from relay.server.work.rounds import brief as briefing
from relay.server.work.rounds import convene, skips, view
from relay.server.work.rounds.schemas import (
    DeadlineSeconds,
    Deciding,
    DecisionsQuery,
    MaxWords,
    Revisit,
    Round,
    RoundsQuery,
)
from relay.shared.errors import Code, Refusal

tool = Toolbox()

WaitSeconds = Annotated[int, Field(ge=0, le=LONGEST_WAIT_SECONDS)]


class AsConvener(AsSession):
    idempotency_key: Omittable[Text] = None


class OpenRound(Attaching, AsConvener):
    content: Text
    members: Annotated[Recipients, Field(min_length=1)]
    sealed: bool = Question.model_fields["sealed"].default
    deadline_seconds: Omittable[DeadlineSeconds] = None
    max_words: Omittable[MaxWords] = None
    title: Omittable[Text] = None
    max_revisits: Omittable[int] = None
    revisit_needs_approval: Omittable[bool] = None
    wait_seconds: WaitSeconds = 0


class ReadRound(Page, AsSession):
    round_id: Omittable[EntryId] = None
    after: Natural = 0
    wait_seconds: WaitSeconds = 0


class ManageRound(AsConvener):
    round_id: EntryId
    action: Literal["skip", "revisit", "approve", "refuse", "cancel"]
    member: Omittable[Text] = None
    reason: Omittable[Text] = None

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        check_action(self, self.action, {"skip": ["member"], "revisit": ["reason"]})
        return self


class Decide(AsConvener):
    round_id: EntryId
    decision: Text
    dissent: Omittable[Text] = None


class Decisions(Page):
    q: Omittable[str] = None


class Brief(InRoom):
    round_id: EntryId
    offset: Natural = 0


async def _awaited(context: Context, round_id: int, seconds: int, after: int = 0) -> Result | Paged:
    look = partial(context.read, view.get_for, round_id)
    found = await context.hold(seconds, look, view.is_at_rest, partial(context.read, view.glance, round_id))
    return await round_views.with_answers(context, found, after)


@tool("adds")
async def open_round(context: Context, arguments: OpenRound) -> Result | Paged:
    """Ask 2+ members one neutral question. Its close pings you."""
    async with attached(context, arguments) as files:
        question = shaped(Question, arguments, to=arguments.members, attachments=files)
        opened = await context.write(messages.open_round, await context.session_id(), question)
    try:
        return await _awaited(context, opened["round_id"], arguments.wait_seconds)
    except Refusal as refusal:
        # The round is stored. An error would make the caller open another.
        return round_views.progress(opened) | {"wait_ended": f"{refusal.code}: {refusal.message}"}


@tool("reads")
async def round(context: Context, arguments: ReadRound) -> Result | Paged:
    """Its state, then its answers. No id lists them."""
    if arguments.round_id is not None:
        if await _is_council(context, arguments.round_id):
            raise Refusal(Code.NOT_FOUND, "That is a council, not a round. Give its id to the tool council.")
        return await _awaited(context, arguments.round_id, arguments.wait_seconds, arguments.after)
    page = await context.read(view.page, query(RoundsQuery, before=arguments.before, limit=arguments.limit))
    found = [round_views.summary(each) for each in page["entries"]]
    return views.backward("rounds", found, page["has_more"], "round_id")


async def _is_council(context: Context, number: int) -> bool:
    return await context.call.read(state.find, context.room.room_id, number) is not None


async def _manage_council(context: Context, arguments: ManageRound) -> Result:
    if arguments.member is not None:
        await context.write_as_machine(councils.skip, arguments.round_id, arguments.member)
    elif arguments.action == "cancel":
        await context.write_as_machine(controls.cancel, arguments.round_id)
    elif arguments.action == "revisit":
        raise Refusal(Code.CONFLICT, "In a council, a step's member revisits with the tool move.")
    else:
        raise Refusal(Code.FORBIDDEN, "Only a person who moderates may rule on a move. Tell your user.")
    return council_views.progress(await context.read(council_view.view_for, arguments.round_id))


async def _manage(context: Context, arguments: ManageRound) -> Round:
    round_id = arguments.round_id
    if arguments.member is not None:
        return await context.write_as_machine(moderate.skip, round_id, arguments.member)
    if arguments.action == "cancel":
        return await context.write_as_machine(skips.cancel, round_id)
    if arguments.action == "revisit":
        request = shaped(Revisit, arguments, session_id=await context.session_id())
        return await context.write(convene.revisit, round_id, request)
    return await context.write_as_machine(convene.judge, round_id, arguments.action == "approve")


@tool("destroys")
async def manage_round(context: Context, arguments: ManageRound) -> Result | Paged:
    """Skip and cancel suit councils too."""
    if await _is_council(context, arguments.round_id):
        return await _manage_council(context, arguments)
    return await round_views.with_answers(context, await _manage(context, arguments))


@tool("adds")
async def decide(context: Context, arguments: Decide) -> Result:
    """Decide your round, council or thread."""
    request = shaped(Deciding, arguments, session_id=await context.session_id())
    made = await context.write(thread_decision.decide, arguments.round_id, request)
    number, receipt = made["round_id"], {"decision_entry_id": made["entry_id"]}
    if made.get("on_thread"):
        return {"thread_id": number} | receipt
    if await _is_council(context, number):
        return council_views.summary(await context.read(council_view.view_for, number)) | receipt
    return round_views.summary(await context.read(view.get_for, number))


@tool("reads")
async def decisions(context: Context, arguments: Decisions) -> Paged:
    """Look before you open a round."""
    async with search_turn(context.call):
        page = await context.read(
            listing.page, query(DecisionsQuery, **arguments.model_dump(exclude={"room"}))
        )
    found = [round_views.of_decision(each) for each in page["entries"]]
    return views.backward("decisions", found, page["has_more"], "entry_id")


@tool("reads")
async def brief(context: Context, arguments: Brief) -> Paged:
    """A round or council as Markdown."""
    if await _is_council(context, arguments.round_id):
        return await council_views.brief(context, arguments.round_id, arguments.offset)
    found = await context.read(view.get_for, arguments.round_id)
    parts = briefing.parts(context.call, context.room.room_id, found)
    return await views.page_of_brief(parts, arguments.round_id, arguments.offset)
