"""`Relay-Extras`, by which an answer also carries what a client shows beside it, and would ask for next."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field

from relay.server.access.key_credential import key_of
from relay.server.access.keys import listing as keys
from relay.server.access.keys.schemas import ListedKey
from relay.server.access.presence.access import LIVE
from relay.server.access.rooms.access import require_member
from relay.server.messages.entries.schemas import Entry
from relay.server.messages.history import operations as history
from relay.server.messages.history.schemas import NamedEntry
from relay.server.participants import sent, unread
from relay.server.participants.schemas import Message, Recipient, Reply, Sent, Unread, UnreadQuery
from relay.server.participants.tasks import TaskChange
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.shapes import Answer
from relay.server.work.councils import state as councils
from relay.server.work.tasks.schemas import Task

_PRESENT = Sql(f"SELECT session_id, title, person FROM sessions session WHERE room_id = :room_id AND {LIVE}")


class Extras(Answer):
    """What a client would otherwise ask for next."""

    names: NotRequired[Annotated[dict[str, str], Field(description="Each live session's title, by its id.")]]
    key: NotRequired[Annotated[ListedKey, Field(description="The key that is reading.")]]
    pings: NotRequired[
        Annotated[Unread, Field(description="If an `inbox` has more: the same page of `addressed`.")]
    ]
    recipients: NotRequired[Annotated[list[Recipient], Field(description="Of a question.")]]
    entries: NotRequired[
        Annotated[
            list[NamedEntry],
            Field(description="A taken task's text, or a question and as many of its replies as fit a page."),
        ]
    ]
    no_correction: NotRequired[
        Annotated[bool, Field(description="A post's thread is a running council, and its author no person.")]
    ]
    absent_author: NotRequired[
        Annotated[Literal["gone", "relay"], Field(description="Why the one replied to will not hear it.")]
    ]


class WithExtras(Answer):
    extras: NotRequired[Extras]


class WrittenEntry(Entry, WithExtras):
    pass


class ChangedTask(Task, WithExtras):
    pass


class UnreadPage(Unread, WithExtras):
    """Oldest first. Fetching marks nothing: acknowledge what you have shown, and fetch again."""


class SentWithExtras(Sent, WithExtras):
    pass


class OwnKey(ListedKey, WithExtras):
    pass


async def names(db: Db, room_id: str) -> Extras:
    return {"names": {row["session_id"]: row["title"] for row in await _PRESENT.rows(db, room_id=room_id)}}


async def of_page(db: Db, credential: bytes, room_id: str) -> Extras:
    await require_member(db, credential, room_id)
    found = await names(db, room_id)
    if key := key_of(credential):
        found["key"] = await keys.get(db, key.key_id)
    return found


async def of_unread(
    db: Db, credential: bytes, room_id: str, session_id: str, query: UnreadQuery, page: Unread
) -> Extras:
    found = await of_page(db, credential, room_id)
    if query.scope == "inbox" and page["has_more"] and not query.after:
        pings = query.model_copy(update={"scope": "addressed"})
        found["pings"] = await unread.fetch(db, credential, room_id, session_id, pings)
    return found


async def of_post(db: Db, room_id: str, entry: Entry, message: Message) -> Extras:
    council = message.thread and not message.to and await councils.find(db, room_id, message.thread)
    if not council or council.outcome:
        return {}
    people = {row["session_id"] for row in await _PRESENT.rows(db, room_id=room_id) if row["person"]}
    return {"no_correction": entry["author_session_id"] not in people}


async def of_question(db: Db, room_id: str, entry: Entry, message: Message) -> Extras:
    [asked] = await sent.of_entries(db, room_id, [entry["entry_id"]])
    return await names(db, room_id) | {"recipients": asked["recipients"]}


async def of_reply(db: Db, room_id: str, entry: Entry, reply: Reply) -> Extras:
    answered = await history.one(db, room_id, reply.entry_id)
    if answered["author_session_id"] in (await names(db, room_id))["names"]:
        return {}
    return {"absent_author": "gone" if "author_machine_name" in answered else "relay"}


async def of_change(db: Db, room_id: str, task: Task, change: TaskChange) -> Extras:
    return {"entries": [await history.one(db, room_id, task["task_id"])]} if change.action == "take" else {}


async def of_receipts(db: Db, credential: bytes, room_id: str, receipts: Sent) -> Extras:
    await require_member(db, credential, room_id)
    said = (each.get("reply_entry_id") or each.get("decline_entry_id") for each in receipts["recipients"])
    entries = await history.chosen(db, room_id, [receipts["entry_id"], *filter(None, said)], "oldest")
    return await names(db, room_id) | {"entries": entries}
