from typing import Annotated, Literal, NotRequired

from pydantic import Field

from relay.server.access.presence.schemas import Attention
from relay.server.platform.shapes import Answer, Digits, EntryId, Id, Input, Natural, Omittable

TaskState = Literal["open", "offered", "working", "blocked", "review", "done", "cancelled"]
ColumnName = Literal["open", "offered", "working", "blocked", "review", "ended"]
Keyword = Literal["take", "block", "finish", "drop"]
TaskAction = Literal["take", "block", "finish", "drop", "accept", "return", "assign", "cancel"]
Concern = Literal[
    "blocked", "review", "declined", "dropped", "gone", "away", "unanswered", "replied", "stranded"
]


class Task(Answer):
    task_id: Annotated[EntryId, Field(description="Its thread.")]
    title: str
    state: TaskState
    status: Annotated[str, Field(description="How it stands, in a few words to show.")]
    concern: NotRequired[
        Annotated[
            Concern,
            Field(
                description="Why it needs its requester. `replied`: the offer was answered, but not taken. "
                "`stranded`: it waits for a task that was cancelled."
            ),
        ]
    ]
    ready: Annotated[bool, Field(description="It waits for no other task.")]
    after: list[EntryId]
    waits_for: Annotated[list[EntryId], Field(description="Those of `after` that are not done.")]
    files: Annotated[list[str], Field(description="The globs that it claims.")]
    done_when: NotRequired[str]
    holder: Annotated[str | None, Field(description="Its name. While it is `offered`, the assignee's.")]
    holder_session_id: NotRequired[Id]
    holder_machine_id: NotRequired[Id]
    holder_display_name: NotRequired[str]
    holder_attention: NotRequired[Attention]
    requester: str
    requester_session_id: Id
    requester_machine_id: Id
    requester_machine_name: str
    requester_display_name: str
    requester_person: Annotated[bool, Field(description="Not an agent, nor a program under a person's name.")]
    entry_id: Annotated[EntryId, Field(description="That of its latest change.")]
    note: NotRequired[Annotated[str, Field(description="The first line of that change's reason or result.")]]
    created_at: Natural
    changed_at: Natural
    actions: NotRequired[
        Annotated[list[TaskAction], Field(description="What `viewer` may do to it now, the likeliest first.")]
    ]


class TaskQuery(Input):
    viewer: Annotated[Omittable[Id], Field(description="A session of yours. Tasks then have `actions`.")] = (
        None
    )


class BoardQuery(Input):
    scope: Annotated[
        Literal["unfinished", "all", "held", "claims"],
        Field(description="`held` is unfinished and not open. `claims` is held, with `files`."),
    ] = "unfinished"
    holder: Annotated[Omittable[Id], Field(description="Only what this session holds now.")] = None
    after: Digits[Natural] = 0
    limit: Digits[Annotated[int, Field(ge=1, le=200)]] = 50


class Board(Answer):
    """Oldest first. To go on, give the last task's id as `after`."""

    tasks: list[Task]
    has_more: bool


Cursor = Annotated[Omittable[Digits[EntryId]], Field(description="That column's `next`.")]


class ColumnsQuery(TaskQuery):
    open: Cursor = None
    offered: Cursor = None
    working: Cursor = None
    blocked: Cursor = None
    review: Cursor = None
    ended: Cursor = None


class TaskColumn(Answer):
    name: Annotated[ColumnName, Field(description="A state. `ended` is `done` and `cancelled`.")]
    count: Annotated[Natural, Field(description="Of all its pages.")]
    count_is_cut: Annotated[bool, Field(description="It has more than were counted.")]
    tasks: Annotated[list[Task], Field(description="The one that changed last is first.")]
    next: NotRequired[Annotated[EntryId, Field(description="Absent from its last page.")]]


class TaskColumns(Answer):
    columns: list[TaskColumn]
