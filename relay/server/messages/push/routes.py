from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsMember
from relay.server.messages.push import events
from relay.server.platform.http.answers import EventStream
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, Id, Input, Natural, Omittable

route = Router("/relay/v1/rooms/{room_id}", "Push")

_LAST_EVENT_ID = {
    "name": "Last-Event-ID",
    "in": "header",
    "description": "The entry to resume after. It wins over `after`.",
    "schema": {"type": "string", "pattern": "^[0-9]+$"},
}


class EventsQuery(Input):
    after: Omittable[Digits[Natural]] = None


@route("GET", "/events", response_class=EventStream, headers=[_LAST_EVENT_ID])
async def stream_events(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[EventsQuery, Query()]
) -> EventStream:
    """Server-sent events: each entry after the cursor, or from now on, and other changes.

    A comment keeps a quiet stream open. The relay drops a reader that is behind and takes under 10 kB in 10
    s. It does so sooner if a worker holds 16 MB for such readers, mostly of that reader's tenant.
    """
    resumed = call.number_header("Last-Event-ID")
    start = await call.read(events.position, credential, room_id)
    return EventStream(
        events.Stream(call, room_id, start, query.after if resumed is None else resumed).events()
    )
