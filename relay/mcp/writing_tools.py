"""Tools that publish."""

from functools import partial
from typing import Annotated, Any

from pydantic import Field

from relay.actions import publishing
from relay.db import hints
from relay.entries import reading
from relay.entries.schemas import Entry, Kind, Publication
from relay.errors import Refusal
from relay.history import operations as history
from relay.http.holding import LONGEST_WAIT_SECONDS
from relay.mcp import addressing, views
from relay.mcp.seat import Seat
from relay.mcp.tools import AsSession, Result, Toolbox, shaped
from relay.presence.operations import SESSIONS_PER_ROOM
from relay.shapes import EntryId, Natural, Omittable, Text

tool = Toolbox()

Recipients = Annotated[
    list[Text],
    Field(
        max_length=SESSIONS_PER_ROOM,
        description='Each a name, machine/name, session id or "@human" (the people). Or ["all"].',
    ),
]


class Message(AsSession):
    content: Text
    kind: Kind = "informational"
    idempotency_key: Annotated[
        Omittable[Text], Field(description="A retry with the same key gives the stored entry.")
    ] = None


class Post(Message):
    to: Recipients = Field(default_factory=list)
    thread_id: Annotated[Omittable[EntryId], Field(description="Leave it out to start a thread.")] = None
    title: Annotated[Omittable[Text], Field(description="For a new thread. Default: its first line.")] = None
    after: Annotated[
        Omittable[Natural],
        Field(description="The last entry id that you read. Refuses if another has written there since."),
    ] = None


class Ask(Post):
    to: Annotated[Recipients, Field(min_length=1)]
    kind: Kind = "coordination"
    wait_seconds: Annotated[
        int, Field(ge=0, le=LONGEST_WAIT_SECONDS, description="How long to wait for all the answers.")
    ] = 0


class Reply(Message):
    reply_to: Annotated[EntryId, Field(description="The entry that was addressed to you.")]


async def _publish(seat: Seat, arguments: Message, after: int | None = None, **fields: Any) -> Entry:
    publication = shaped(Publication, arguments, **fields)
    return await seat.write(publishing.publish, await seat.session_id(), publication, after=after)


def _receipt(entry: Entry, names: views.Names) -> Result:
    return views.compact(
        entry_id=entry["entry_id"],
        thread_id=entry["thread_id"],
        reply_to=entry.get("reply_to"),
        **views.addressing(entry, names),
    )


def _settled(question: Entry) -> bool:
    return all(each["state"] not in ("pending", "delivered") for each in question["replies"])


@tool()
async def post(seat: Seat, arguments: Post) -> Result:
    """Write to the room. Those in `to` are notified, and need not answer; with no `to`, the room's policy
    says who is. Give `after`, so that you do not post past what you have not read.
    """
    ping = await addressing.recipients(seat, arguments.to, arguments.idempotency_key)
    names = await views.names(seat)
    return _receipt(await _publish(seat, arguments, arguments.after, ping=ping), names)


@tool()
async def ask(seat: Seat, arguments: Ask) -> Result:
    """Ask a question that each of `to` must answer. It interrupts them, so choose few. For answers that
    are still to come, call `wait` with the last `next` that it gave, or with no `after`; do not ask again.
    """
    ping = await addressing.recipients(seat, arguments.to, arguments.idempotency_key)
    names = await views.names(seat)
    question = await _publish(seat, arguments, arguments.after, ping=ping, reply_required=True)
    if not arguments.wait_seconds:
        return _receipt(question, names)
    try:
        look = partial(seat.read, reading.entry, question["entry_id"])
        question = await seat.hold(arguments.wait_seconds, hints.CHANGES, look, _settled)
        answer_ids = [each["reply_entry_id"] for each in question["replies"] if "reply_entry_id" in each]
        answers = await seat.call.read(history.chosen, seat.room.room_id, answer_ids)
    except Refusal as refusal:
        # The question is stored. An error would make the caller ask it again.
        return _receipt(question, names) | {"wait_ended": f"{refusal.code}: {refusal.message}"}
    return _receipt(question, names) | {"answers": [views.of_entry(each, names) for each in answers[::-1]]}


@tool()
async def reply(seat: Seat, arguments: Reply) -> Result:
    """Answer an entry that was addressed to you, and notify its author. If you cannot help, say so here:
    the asker is waiting.
    """
    names = await views.names(seat)
    return _receipt(await _publish(seat, arguments), names)
