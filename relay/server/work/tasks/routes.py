from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsMember
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id
from relay.server.work.tasks import board, columns
from relay.server.work.tasks.schemas import Board, BoardQuery, ColumnsQuery, Task, TaskColumns, TaskQuery

route = Router("/relay/v1", "Tasks")


@route("GET", "/rooms/{room_id}/tasks")
async def list_tasks(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[BoardQuery, Query()]
) -> Board:
    """The room's board."""
    return await call.read(board.page, credential, room_id, query)


@route("GET", "/rooms/{room_id}/tasks/{task_id}", errors=[404])
async def read_task(
    call: Call,
    credential: AsMember,
    room_id: Id,
    task_id: Digits[EntryId],
    query: Annotated[TaskQuery, Query()],
) -> Task:
    """One task. Its thread has its whole text, and every change."""
    return await call.read(board.one, credential, room_id, task_id, query.viewer)


@route("GET", "/rooms/{room_id}/task-columns")
async def list_task_columns(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[ColumnsQuery, Query()]
) -> TaskColumns:
    """The board by state: how many tasks each has, up to 1,000, and a page of 20 of them."""
    return await call.read(columns.read, credential, room_id, query)
