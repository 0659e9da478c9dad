from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsMember
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id
from relay.server.work.tasks import board
from relay.server.work.tasks.schemas import Board, BoardQuery, Task

route = Router("/relay/v1", "Tasks")


@route("GET", "/rooms/{room_id}/tasks")
async def list_tasks(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[BoardQuery, Query()]
) -> Board:
    """The room's board."""
    return await call.read(board.page, credential, room_id, query)


@route("GET", "/rooms/{room_id}/tasks/{task_id}", errors=[404])
async def read_task(call: Call, credential: AsMember, room_id: Id, task_id: Digits[EntryId]) -> Task:
    """One task. Its thread has its whole text, and every change."""
    return await call.read(board.one, credential, room_id, task_id)
