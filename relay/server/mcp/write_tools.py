"""Tools that publish."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from relay.server.access.presence.operations import SESSIONS_PER_ROOM
from relay.server.mcp import views
from relay.server.mcp.context import HELD_SECONDS, Context
from relay.server.mcp.files import Attaching, attached
from relay.server.mcp.results import Paged, Result, few_of
from relay.server.mcp.tools import Toolbox, shaped
from relay.server.messages.entries import pages
from relay.server.messages.entries.schemas import Entry, Kind
from relay.server.messages.history import operations as history
from relay.server.participants import declines, messages, replies, schemas, wait_for_unread
from relay.server.platform.http.hold import LONGEST_WAIT_SECONDS
from relay.server.platform.shapes import EntryId, Natural, Omittable, Text
from relay.shared.errors import Refusal

tool = Toolbox()

Recipients = Annotated[
    list[Text],
    Field(max_length=SESSIONS_PER_ROOM),
]


class Message(Attaching):
    content: Text
    kind: Omittable[Kind] = None
    idempotency_key: Omittable[Text] = None


class Post(Message):
    to: Recipients = Field(default_factory=list)
    thread_id: Omittable[EntryId] = None
    title: Omittable[Text] = None
    after: Omittable[Natural] = None


class Ask(Post):
    to: Annotated[Recipients, Field(min_length=1)]
    wait_seconds: Annotated[int, Field(ge=0, le=LONGEST_WAIT_SECONDS)] = 0


class Reply(Message):
    reply_to: EntryId
    decline: bool = False

    @model_validator(mode="after")
    def _declines_in_words(self) -> Self:
        if self.decline and self.attach_text is not None:
            raise ValueError("decline takes no attach_text")
        return self


def _message(arguments: Post, attachments: list[str]) -> schemas.Message:
    # Zero may mean "none" or "the room was empty", and the marker serves for both.
    guard = {"after": arguments.after or None, "require_read": arguments.after == 0}
    return shaped(schemas.Message, arguments, thread=arguments.thread_id, attachments=attachments, **guard)


def _receipt(entry: Entry, names: views.Names) -> Result:
    return views.compact(
        entry_id=entry["entry_id"],
        thread_id=entry["thread_id"],
        reply_to=entry.get("reply_to"),
        **views.addressing(entry, names),
    )


@tool("adds")
async def post(context: Context, arguments: Post) -> Result:
    """Write, and notify `to`. Refused if entries follow `after`, the last id you read."""
    session_id, names = await context.session_id(), await views.names(context)
    async with attached(context, arguments) as files:
        return _receipt(await context.write(messages.post, session_id, _message(arguments, files)), names)


@tool("adds")
async def ask(context: Context, arguments: Ask) -> Result | Paged:
    """Each of `to` is interrupted and must answer. Do not ask twice: `wait`."""
    session_id, names = await context.session_id(), await views.names(context)
    async with attached(context, arguments) as files:
        question = await context.write(messages.ask, session_id, _message(arguments, files))
    try:
        seconds = min(arguments.wait_seconds, HELD_SECONDS)
        found = await wait_for_unread.answers(
            context.call, context.room.room_id, question["entry_id"], seconds
        )
        away = {
            names.get(each["session_id"], each["session_id"]): views.attention(each)
            for each in found["recipients"]
            if each["state"] == "pending" and each.get("attention") == "away" and "notified" not in each
        }
        unheard = views.compact(will_not_hear_until_back=few_of(away))
        if not arguments.wait_seconds:
            return _receipt(question, names) | unheard
        question = await context.read(pages.entry, question["entry_id"])
        ids = [each.get("reply_entry_id") or each.get("decline_entry_id") for each in found["recipients"]]
        written = [*filter(None, ids)]
        answers = await context.call.read(history.chosen, context.room.room_id, written, "oldest")
    except Refusal as refusal:
        # The question is stored. An error would make the caller ask it again.
        return _receipt(question, names) | {"wait_ended": f"{refusal.code}: {refusal.message}"}
    receipt, shown = _receipt(question, names) | unheard, [views.of_entry(each, names) for each in answers]

    def first(count: int) -> Result:
        rest = count < len(written) and "More answers have come. Call wait for them."
        return receipt | {"answers": shown[:count]} | views.compact(cut=rest)

    return Paged(len(shown), first, views.first_ids(answers))


@tool("adds")
async def reply(context: Context, arguments: Reply) -> Result:
    """With `decline`, `content` says why not."""
    session_id, names = await context.session_id(), await views.names(context)
    shape, action = (
        (schemas.Decline, declines.decline) if arguments.decline else (schemas.Reply, replies.reply)
    )
    async with attached(context, arguments) as files:
        request: Any = shaped(shape, arguments, entry_id=arguments.reply_to, attachments=files or None)
        return _receipt(await context.write(action, session_id, request), names)
