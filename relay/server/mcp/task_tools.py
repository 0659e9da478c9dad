"""Tools for tasks."""

from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from relay.server.mcp import task_views, views
from relay.server.mcp.context import Context
from relay.server.mcp.files import Attaching, attached
from relay.server.mcp.results import Paged, Result
from relay.server.mcp.round_tools import AsConvener
from relay.server.mcp.tools import AsSession, Toolbox, check_action, query, shaped
from relay.server.messages.history import operations as history
from relay.server.participants import tasks as task_actions
from relay.server.platform.shapes import EntryId, Omittable, Text
from relay.server.work.tasks import board
from relay.server.work.tasks.schemas import BoardQuery, Task
from relay.shared.errors import Refusal

tool = Toolbox()

_NEEDS = {
    "add": ["content"],
    **{action: ["task_id", "content"] for action in ("block", "finish", "drop", "return")},
    **{action: ["task_id"] for action in ("accept", "assign", "cancel")},
}
_MAY_TAKE = {
    "add": ["to", "files", "done_when", "after"],
    "take": ["task_id", "content"],
    "accept": ["content"],
    "assign": ["content", "to", "after"],
    "cancel": ["content"],
}


class ChangeTask(Attaching, AsConvener):
    action: Literal["add", "take", "block", "finish", "drop", "accept", "return", "assign", "cancel"]
    task_id: Omittable[EntryId] = None
    content: Omittable[Text] = None
    to: Annotated[list[Text], Field(max_length=1, default_factory=list)]
    files: list[str] = Field(default_factory=list)
    done_when: Omittable[Text] = None
    after: list[EntryId] = Field(default_factory=list)

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        check_action(self, self.action, _NEEDS, _MAY_TAKE)
        return self


class ReadTasks(AsSession):
    task_id: Omittable[EntryId] = None
    all: bool = False
    after: Omittable[EntryId] = None


async def _with_text(context: Context, found: Task) -> Result:
    entry = await context.read(history.entry, found["task_id"])
    view = views.of_entry(entry, {})
    text = {name: view[name] for name in ("content", "cut") if name in view}
    attachments = views.compact(attached=view.get("files"))
    return task_views.of_task(context, found) | {"entry_id": found["task_id"]} | text | attachments


@tool("adds")
async def task(context: Context, arguments: ChangeTask) -> Result:
    """`content` is the job, why, or result. add: `files` are globs, `after` task ids."""
    session_id, to = await context.session_id(), next(iter(arguments.to), None)
    async with attached(context, arguments) as files:
        # Models fill in an empty list for what they mean to leave alone.
        fields = {"to": to, "after": arguments.after or None, "attachments": files}
        if arguments.action == "add":
            new = shaped(task_actions.NewTask, arguments, **fields)
            found = await context.write(task_actions.add, session_id, new)
        else:
            change = shaped(task_actions.TaskChange, arguments, **fields)
            found = await context.write(task_actions.change, session_id, change)
    if arguments.action == "take":
        # It is taken. An error would make the caller take another.
        with suppress(Refusal):
            return await _with_text(context, found)
    return task_views.of_task(context, found)


@tool("reads")
async def tasks(context: Context, arguments: ReadTasks) -> Result | Paged:
    """The board."""
    if arguments.task_id is not None:
        return await _with_text(context, await context.read(board.one, arguments.task_id))
    wanted = query(BoardQuery, scope="all" if arguments.all else None, after=arguments.after)
    page = await context.read(board.page, wanted)
    found = [task_views.of_task(context, each) for each in page["tasks"]]

    def first(count: int) -> Result:
        more = page["has_more"] or count < len(found)
        rest = more and {"after": found[count - 1]["task_id"]} | views.compact(all=arguments.all)
        return {"tasks": found[:count]} | views.compact(next=rest)

    return Paged(len(found), first)
