"""All that a participant looks at first, in one request."""

from typing import Annotated, NotRequired

from pydantic import Field

from relay.server.access.machines.operations import Machine
from relay.server.access.presence.schemas import Participant
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.schemas import Membership
from relay.server.messages.history import activity
from relay.server.messages.history.schemas import ActiveThread, BackwardQuery, Since
from relay.server.participants import catch_up_summary, needs, sent, unread
from relay.server.participants.schemas import Sent, UnreadCount, UnreadQuery
from relay.server.platform.db.sql import Db
from relay.server.platform.shapes import Answer, EntryId, Input, Natural, Omittable
from relay.server.work.moderation import roles
from relay.server.work.moderation.schemas import ModeratedRoom
from relay.server.work.overlaps import compare
from relay.server.work.overlaps.schemas import Overlap
from relay.server.work.tasks import board
from relay.server.work.tasks.schemas import BoardQuery, Task

_THREADS = 10
_TASKS = 100
_SENT = 200


class StatusQuery(Input):
    since: Omittable[Since] = None


class Status(Answer):
    """Each part is as its own route gives it, and has its own size limit."""

    room: ModeratedRoom
    members: list[Membership]
    sessions: list[Participant]
    counts: Annotated[list[UnreadCount], Field(description="Like `needs`, for all of the caller's names.")]
    needs: needs.Needs
    owed: Annotated[list[EntryId], Field(description="The oldest 50 questions that await your reply.")]
    more_owed: Natural
    sent: list[Sent]
    more_sent: Annotated[bool, Field(description="The route `sent` may have more, before the last of these.")]
    threads: Annotated[list[ActiveThread], Field(description="The latest 10.")]
    held_tasks: Annotated[list[Task], Field(description="Up to 100 that you hold or are offered.")]
    other_tasks: Annotated[list[Task], Field(description="The rest of the oldest 100, your requests first.")]
    more_tasks: bool
    overlaps: list[Overlap]
    catch_up: NotRequired[Annotated[catch_up_summary.CatchUp, Field(description="With `since`.")]]


async def _sent(db: Db, credential: bytes, room_id: str, session_id: str) -> tuple[list[Sent], bool]:
    found = page = await sent.by_session(db, credential, room_id, session_id)
    while page and len(found) < _SENT:
        page = await sent.by_session(db, credential, room_id, session_id, page[-1]["entry_id"])
        found = found + page
    return found, bool(page)


async def read(db: Db, machine: Machine, room_id: str, session_id: str, since: int | None) -> Status:
    place = machine.credential, room_id
    debts = await unread.fetch(db, *place, session_id, UnreadQuery.model_construct(scope="owed", limit=1))
    asked, more_sent = await _sent(db, *place, session_id)
    tasks = own = await board.page(db, *place, BoardQuery.model_construct(limit=_TASKS))
    if tasks["has_more"]:
        own = await board.page(db, *place, BoardQuery.model_construct(limit=_TASKS, holder=session_id))
    others = [each for each in tasks["tasks"] if each.get("holder_session_id") != session_id]
    status: Status = {
        "room": await roles.describe(db, room_id),
        "members": await rooms.members(db, *place),
        "sessions": (await board.with_present_tasks(db, *place))["sessions"],
        "counts": await unread.counts(db, machine),
        "needs": await needs.of_machine(db, machine),
        "owed": debts["owed"],
        "more_owed": debts.get("more_owed", 0),
        "sent": asked,
        "more_sent": more_sent,
        "threads": (await activity.threads(db, *place, BackwardQuery.model_construct(limit=_THREADS)))[
            "entries"
        ],
        "held_tasks": [each for each in own["tasks"] if each.get("holder_session_id") == session_id],
        "other_tasks": sorted(others, key=lambda each: each["requester_session_id"] != session_id),
        "more_tasks": tasks["has_more"],
        "overlaps": await compare.in_room(db, *place),
    }
    if since is not None:
        status["catch_up"] = await catch_up_summary.catch_up(db, *place, since)
    return status
