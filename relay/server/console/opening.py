"""All that a room's page needs before it can be read, in one round trip."""

from contextlib import suppress
from typing import Annotated, NotRequired

from fastapi import Query
from pydantic import Field

from relay.server.access.keys import listing
from relay.server.access.keys.schemas import ListedKey
from relay.server.access.machines.callers import AsMachine
from relay.server.access.presence.schemas import Roster
from relay.server.console.render import RenderedPage, RenderedQuery, read_rendered
from relay.server.messages.entries.schemas import PAGE_ENTRIES, Limit
from relay.server.messages.history import activity
from relay.server.messages.history.schemas import ActivityPage, BackwardQuery
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Answer, Digits, EntryId, Id, Input, Omittable
from relay.server.work.moderation import roles
from relay.server.work.moderation.schemas import ModeratedRoom
from relay.server.work.tasks import board
from relay.shared.errors import Refusal

route = Router("/relay/v1/rooms/{room_id}", "History")


class OpeningQuery(Input):
    limit: Limit = PAGE_ENTRIES
    sender: Annotated[Omittable[Id], Field(description="As for `rendered`.")] = None
    thread_id: Annotated[Omittable[Digits[EntryId]], Field(description="By default the newest.")] = None


class Opening(Answer):
    machine_id: Id
    key: NotRequired[ListedKey]
    room: ModeratedRoom
    roster: Roster
    threads: ActivityPage
    thread: NotRequired[Annotated[RenderedPage, Field(description="Its end. Absent if it cannot be read.")]]


@route("GET", "/opening")
async def read_opening(
    call: Call, machine: AsMachine, room_id: Id, query: Annotated[OpeningQuery, Query()]
) -> Opening:
    """The caller, the room, its `sessions`, its `threads` and one thread as `rendered`, in one answer."""
    credential = call.credential
    threads = await call.read(
        activity.threads, credential, room_id, BackwardQuery.model_construct(limit=query.limit)
    )
    opening: Opening = {
        "machine_id": machine.machine_id,
        "room": await call.read(roles.describe, room_id),
        "roster": await call.read(board.with_present_tasks, credential, room_id),
        "threads": threads,
    }
    if machine.key:
        opening["key"] = await call.read(listing.get, machine.key.key_id)
    newest = (each.get("council", each)["thread_id"] for each in threads["entries"])
    if thread_id := query.thread_id or next(newest, None):
        asked = RenderedQuery.model_construct(thread_id=thread_id, limit=query.limit, sender=query.sender)
        # A link to a thread that is gone still opens the room. The page then asks, and is told why.
        with suppress(Refusal):
            opening["thread"] = await read_rendered(call, credential, room_id, asked)
    return opening
