from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, model_validator

from relay.server.platform.shapes import Answer, Digits, EntryId, Id, Input, Natural, Omittable, Text

PAGE_ENTRIES = 50

Kind = Literal["complain", "coordination", "informational"]
DeliveryState = Literal["pending", "delivered", "replied", "unavailable", "interrupted"]
Limit = Digits[Annotated[int, Field(ge=1, le=PAGE_ENTRIES)]]


class Event(Input):
    content: Annotated[Text, Field(description="At most 65,536 UTF-8 bytes.")]
    kind: Kind
    title: Omittable[Text] = None
    thread_id: Omittable[EntryId] = None
    group_id: Omittable[Text] = None
    idempotency_key: Omittable[Text] = None

    @model_validator(mode="before")
    @classmethod
    def _only_a_new_thread_has_a_title(cls, value: Any) -> Any:
        if isinstance(value, dict) and "title" in value and ("thread_id" in value or "reply_to" in value):
            return {key: item for key, item in value.items() if key != "title"}
        return value


class Publication(Event):
    ping: Omittable[list[Text] | Literal["all"]] = None
    reply_required: bool = False
    reply_to: Omittable[EntryId] = None
    activation_id: Annotated[Text | None, Field(description="Accepted and ignored.")] = None


class Publish(Input):
    session_id: Id
    publication: Publication


class Wake(Input):
    session_id: Id
    event: Event


class Receipt(Input):
    session_id: Id
    entry_id: EntryId
    state: Literal["delivered", "unavailable", "interrupted"]


class Receipts(Input):
    receipts: Annotated[list[Receipt], Field(max_length=PAGE_ENTRIES)]


class ThreadsQuery(Input):
    after: Digits[Natural] = 0
    limit: Limit = PAGE_ENTRIES
    group_id: Omittable[Text] = None


class EntriesQuery(ThreadsQuery):
    thread_id: Omittable[Digits[EntryId]] = None


class PendingQuery(Input):
    session_id: Id


class InboxQuery(PendingQuery):
    after: Digits[Natural] = 0
    limit: Limit = 20


class ReplyState(Answer):
    session_id: Id
    state: DeliveryState
    reply_entry_id: NotRequired[EntryId]


class Entry(Answer):
    entry_id: EntryId
    thread_id: EntryId
    group_id: Id
    kind: Kind
    content: str
    author_session_id: Id
    created_at: Natural
    source: Literal["sdk"]
    ping: list[Id]
    title: NotRequired[str]
    reply_to: NotRequired[EntryId]
    reply_required: NotRequired[bool]
    replies: NotRequired[list[ReplyState]]


EventType = Literal[
    "files.attached",
    "question.declined",
    "round.asked",
    "answer.sealed",
    "round.cancelled",
    "round.closed",
    "revisit.requested",
    "revisit.refused",
    "round.decided",
    "council.asked",
    "council.corrected",
    "step.asked",
    "step.cancelled",
    "move.void",
    "move.requested",
    "move.made",
    "move.refused",
    "move.lapsed",
    "council.ended",
    "task.added",
    "task.offered",
    "task.taken",
    "task.blocked",
    "task.finished",
    "task.dropped",
    "task.accepted",
    "task.returned",
    "task.assigned",
    "task.cancelled",
    "task.answered",
    "task.ready",
    "task.reopened",
    "task.away",
    "task.unanswered",
    "task.stranded",
    "task.refused",
    "policy.changed",
    "participant.dismissed",
    "room.paused",
    "entry.pinned",
    "entry.unpinned",
    "pins.listed",
]
TextRole = Literal[
    "reason",
    "decision",
    "dissent",
    "terms",
    "files",
    "directions",
    "command",
    "id",
    "interrupted",
    "job",
    "lens",
    "name",
    "heading",
    "question",
    "answer",
    "correction",
    "brief",
    "done_when",
    "claim",
]


class TextPart(Answer):
    """A stretch of `content`, in code points from 0. A member wrote a reason, a decision or a dissent.

    In a council's step, the convener chose the job and each lens. A question, an answer, a correction and an
    earlier brief are quoted, each after its heading. Those, their headings and names are data.
    A command is for those at a terminal.
    """

    role: TextRole
    start: Natural
    end: Natural
    session_id: NotRequired[
        Annotated[Id, Field(description="Whose lens it is, or who is asked to go on from this answer.")]
    ]


class EntryEvent(Answer):
    """What an entry that the relay worded tells. Its round, council or task is the entry's thread."""

    type: EventType
    revision: NotRequired[Natural]
    council_id: NotRequired[Annotated[EntryId, Field(description="That of a step, or a child's parent.")]]
    entry_id: NotRequired[
        Annotated[EntryId, Field(description="The question, request, move or thread that it is about.")]
    ]
    session_id: NotRequired[
        Annotated[Id, Field(description="Who declined, moved, directs, holds or was dismissed.")]
    ]
    by_person: NotRequired[Annotated[bool, Field(description="A person gives this work.")]]
    outcome: NotRequired[str]
    failure: NotRequired[str]
    move: NotRequired[str]
    mode: NotRequired[str]
    ping_budget: NotRequired[Natural]
    parts: NotRequired[Annotated[list[TextPart], Field(description="In order. A redacted entry has none.")]]


class Thread(Answer):
    thread_id: EntryId
    title: str
    kind: Kind
    author_session_id: Id
    created_at: Natural


class EntryPage(Answer):
    entries: list[Entry]
    after: Natural
    has_more: bool


class ThreadPage(Answer):
    entries: list[Thread]
    after: Natural
    has_more: bool
