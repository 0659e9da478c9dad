"""A long stretch of the log, or the thread of any entry, in one request."""

from typing import Annotated, NotRequired, cast

from pydantic import Field

from relay.server.access.rooms.access import require_member
from relay.server.messages.history import operations as history
from relay.server.messages.history.schemas import LogQuery, NamedPage
from relay.server.participants.extras import WithExtras
from relay.server.platform.db.sql import Db
from relay.server.platform.shapes import Digits, EntryId, Omittable
from relay.server.work.tasks import board
from relay.server.work.tasks.schemas import Task

_MOST = 500


class TranscriptQuery(LogQuery):
    limit: Digits[Annotated[int, Field(ge=1, le=_MOST)]] = _MOST
    thread_id: Annotated[Omittable[Digits[EntryId]], Field(description="Any entry of the thread.")] = None
    task_id: Annotated[
        Omittable[Digits[EntryId]], Field(description="In place of `thread_id`: a task, with its thread.")
    ] = None


class Transcript(NamedPage, WithExtras):
    task: NotRequired[Task]


async def read(db: Db, credential: bytes, room_id: str, query: TranscriptQuery) -> Transcript:
    await require_member(db, credential, room_id)
    task = await board.get(db, room_id, query.task_id) if query.task_id else None
    thread_id = query.task_id
    if query.thread_id and not task:
        thread_id = (await history.one(db, room_id, query.thread_id))["thread_id"]
    page = await history.page(db, credential, room_id, query.model_copy(update={"thread_id": thread_id}))
    return cast(Transcript, {**page, "task": task} if task else page)
