from typing import Annotated, Literal, NotRequired, Self

from pydantic import Field

from relay.server.access.presence.attention import Declared
from relay.server.access.presence.operations import SESSIONS_PER_ROOM
from relay.server.access.presence.schemas import About, AsPerson, Attention, AwaySince, Rejoin
from relay.server.messages.attachments.schemas import UploadIds
from relay.server.messages.entries.schemas import PAGE_ENTRIES, DeliveryState, Entry, Kind, Limit
from relay.server.messages.entries.text import ATTACH_HINT
from relay.server.messages.history.schemas import NamedEntry
from relay.server.platform.shapes import (
    Answer,
    Digits,
    EntryId,
    Id,
    Input,
    Name,
    Natural,
    Omittable,
    Prose,
    Text,
)
from relay.server.work.councils.agenda import MOST_PARTICIPANTS, MoveKind
from relay.server.work.moderation.schemas import Mode, PingBudget
from relay.server.work.pins.schemas import Pin
from relay.server.work.rounds.schemas import DeadlineSeconds, MaxRevisits, MaxWords, Report
from relay.server.work.tasks.schemas import Task
from relay.shared.usage import Failure

IDS_PER_READING = 1000
REASON_CHARACTERS = 1000

TypedName = Annotated[
    str,
    Field(
        max_length=400,
        pattern=r"^[^\u0000-\u0008\u000e-\u001f\u007f]+$",
        description="A name in any case, `machine/name` or a session's id.",
    ),
]
Recipients = Annotated[
    list[TypedName],
    Field(max_length=SESSIONS_PER_ROOM, description="Names, `@human` for the room's people, or `all`."),
]


class Entrance(Input):
    name: Name
    session_id: Annotated[Omittable[Id], Field(description="The id to take, if the name is new.")] = None
    rejoin: Rejoin = False
    person: AsPerson = False
    about: Annotated[
        Omittable[About], Field(description="What it is for. Left out, it stays. Empty, it is cleared.")
    ] = None


class Entered(Answer):
    session_id: Id
    name: Name


class Words(Input):
    content: Annotated[Prose, Field(description="At most 65,536 UTF-8 bytes. Colour codes are dropped.")]
    idempotency_key: Omittable[Text] = None

    def earlier_tries(self) -> list[Self]:
        """A first try may be stored with the `kind` that its client filled in, where its retry has none."""
        if "kind" in self.model_fields_set or "kind" not in type(self).model_fields:
            return []
        return [self.model_copy(update={"kind": each}) for each in ("coordination", "informational")]


class WordsAndFiles(Words):
    if_too_large = ATTACH_HINT

    attachments: UploadIds = Field(default_factory=list)


Counting = Literal[
    "message", "answer", "sealed_answer", "late_answer", "correction", "take", "block", "finish", "drop"
]


class Effect(Input):
    """What a message does."""

    counts_as: Annotated[
        Counting, Field(description="Answers are to a round, a correction to a council, the rest to a task.")
    ]
    answers: Annotated[EntryId | None, Field(description="The entry that it marks as answered.")]
    ping: Annotated[list[Id], Field(max_length=SESSIONS_PER_ROOM, description="In order of id.")]


class Foreseen(WordsAndFiles):
    content: Annotated[
        Prose, Field(description="At most 65,536 UTF-8 bytes. Colour codes are dropped. Files need none.")
    ] = Field(default_factory=str)
    expect: Annotated[
        Omittable[Effect], Field(description="From `preview`. 409 if the message would do anything else.")
    ] = None


class Message(Foreseen):
    to: Recipients = Field(default_factory=list)
    thread: Annotated[Omittable[EntryId], Field(description="Any entry of the thread to write in.")] = None
    title: Annotated[Omittable[Prose], Field(description="For a new thread.")] = None
    kind: Annotated[
        Omittable[Kind],
        Field(description="Default: `informational` for a post to nobody, else `coordination`."),
    ] = None
    require_read: Annotated[
        bool, Field(description="409 while the thread, or else the room, has unread messages.")
    ] = False
    after: Annotated[
        Omittable[Natural], Field(description="409 if another has written there since this entry.")
    ] = None
    comment: Annotated[bool, Field(description="It answers nothing, whatever you owe in its thread.")] = False


class Reply(Foreseen, Report):
    entry_id: Annotated[EntryId, Field(description="A round's id means its open revision.")]
    kind: Kind = "coordination"


class Decline(Words, Report):
    content: Annotated[
        Prose, Field(max_length=REASON_CHARACTERS, description="The reason. A failure needs none.")
    ] = Field(default_factory=str)
    failure: Annotated[Omittable[Failure], Field(description="The relay puts it in words.")] = None
    entry_id: Annotated[EntryId, Field(description="A question that you owe, or its round.")]


class Farewell(Input):
    reason: Annotated[Prose, Field(max_length=REASON_CHARACTERS, description="For those whom you owe.")]


class Question(WordsAndFiles):
    to: Recipients
    sealed: bool = True
    deadline_seconds: DeadlineSeconds = 600
    max_words: Omittable[MaxWords] = None
    title: Omittable[Prose] = None
    max_revisits: MaxRevisits = 1
    revisit_needs_approval: bool = False
    by_person: Annotated[
        bool, Field(description="A person typed it, so its pings do not count toward the ping budget.")
    ] = False


class Role(Input):
    role: Annotated[Name, Field(description="`chair`, `critic`, or one that the agenda asks.")]
    name: TypedName


class Lens(Input):
    name: TypedName
    lens: Annotated[Prose, Field(max_length=1000, description="At most 200 UTF-8 bytes.")]


class CouncilOpening(WordsAndFiles):
    to: Annotated[
        Recipients,
        Field(default_factory=list, description="The members. The first chairs, and the last is the critic."),
    ]
    agenda: Annotated[str, Field(description="`council`, `review`, `debate`, or an agenda's TOML.")] = (
        "council"
    )
    roles: Annotated[list[Role], Field(max_length=2 * MOST_PARTICIPANTS, default_factory=list)]
    lenses: Annotated[list[Lens], Field(max_length=MOST_PARTICIPANTS, default_factory=list)]
    deadline_seconds: Annotated[DeadlineSeconds, Field(description="For each step that names none.")] = 600
    title: Omittable[Prose] = None
    # Each is left out of a retry's fingerprint unless it is given.
    follows: Annotated[
        Omittable[EntryId],
        Field(
            description="An ended council, whose brief is quoted. With no `to`, its line-up is asked.",
            exclude_if=lambda given: given is None,
        ),
    ] = None
    earlier_brief: Annotated[
        Omittable[Prose],
        Field(
            description="In place of `follows`, for a council that was held elsewhere.",
            exclude_if=lambda given: given is None,
        ),
    ] = None


class LineUpIntent(Input):
    """As in opening a council."""

    to: Recipients = Field(default_factory=list)
    agenda: str = "council"
    roles: Annotated[list[Role], Field(max_length=2 * MOST_PARTICIPANTS, default_factory=list)]


class RoleHolders(Answer):
    role: str
    session_ids: Annotated[list[Id], Field(description="Empty if nobody would be asked in this role.")]


class LineUp(Answer):
    roles: Annotated[list[RoleHolders], Field(description="Those that the agenda asks, but for `members`.")]


class Queued(Input):
    entry_id: Annotated[EntryId, Field(description="The question that you owe, in a round or a step.")]


class Deadline(Answer):
    deadline_at: Natural


class Moving(Words):
    entry_id: Annotated[EntryId, Field(description="The step's question, or its council.")]
    move: MoveKind
    target: Annotated[
        Omittable[TypedName], Field(description="The step to revisit, whom a task asks, or a child's preset.")
    ] = None


class Moved(Answer):
    entry: Entry
    void: NotRequired[Annotated[str, Field(description="Why it will count only as an ordinary answer.")]]


class Ruling(Input):
    approved: bool
    request_entry_id: Annotated[
        Omittable[EntryId], Field(description="409 if that is not the request that awaits a ruling.")
    ] = None


class PolicyAmendment(Input):
    """What is left out stays as it is."""

    mode: Omittable[Mode] = None
    director: Annotated[Omittable[TypedName], Field(description="It implies the mode `directed`.")] = None
    ping_budget: Annotated[PingBudget | None, Field(description="Null removes it.")] = None


class Named(Input):
    name: TypedName


class Appointment(Named):
    remove: Annotated[bool, Field(description="Take the role away.")] = False


Scope = Literal["all", "addressed", "owed", "inbox"]


class UnreadQuery(Input):
    scope: Annotated[
        Scope,
        Field(
            description="`addressed` is what pinged you. `owed` is the questions that you owe, read or not. "
            "`inbox` is both."
        ),
    ] = "all"
    after: Annotated[Digits[Natural], Field(description="To read on before acknowledging.")] = 0
    limit: Limit = PAGE_ENTRIES
    pause: Annotated[
        Literal["respect", "ignore"], Field(description="A pause holds back what is new from an agent.")
    ] = "respect"


class Subject(Answer):
    """What an entry that awaits your reply is about."""

    entry_id: EntryId
    author_display_name: str
    subject: str
    task_id: NotRequired[Annotated[EntryId, Field(description="If the entry gives you this task.")]]


class Unread(Answer):
    """Oldest first. Fetching marks nothing: acknowledge what you have shown, and fetch again."""

    entries: list[NamedEntry]
    has_more: bool
    owed: Annotated[
        list[EntryId],
        Field(description="Questions that await your reply: the oldest 50, or on check-in the newest."),
    ]
    more_owed: NotRequired[
        Annotated[Natural, Field(description="How many `owed` leaves out. `scope=owed` gives them all.")]
    ]
    pins: NotRequired[Annotated[list[Pin], Field(description="In a check-in and in news, if there are any.")]]
    tasks: NotRequired[
        Annotated[list[Task], Field(description="In a recap: those that you hold or are offered.")]
    ]
    subjects: NotRequired[Annotated[list[Subject], Field(description="In a recap: one for each of `owed`.")]]


class NewsQuery(Input):
    known: Annotated[str, Field(max_length=64, description="The `tag` of the last answer.")] = ""


class News(Answer):
    tag: Annotated[str, Field(description="It changes whenever the rest does.")]
    paused: bool
    unread: NotRequired[Annotated[Unread, Field(description="Left out if `tag` is the one that you know.")]]


class ShownRound(Input):
    round_id: EntryId
    revision: Annotated[int, Field(ge=1, le=1000)]


class Reading(Input):
    entry_ids: Annotated[list[EntryId], Field(max_length=IDS_PER_READING, default_factory=list)]
    through: Annotated[Natural, Field(description="Everything up to this entry is read too.")] = 0
    round: Annotated[
        Omittable[ShownRound],
        Field(description="Its outcome was shown, so its closing entry and placeholders are read too."),
    ] = None
    council_id: Annotated[
        Omittable[EntryId], Field(description="Its brief was shown, so its steps and ending are read too.")
    ] = None


class CheckIn(Input):
    attention: Annotated[
        Declared,
        Field(description="`copy` shows as listening, but only answers questions: its tasks count it away."),
    ]
    shown: Annotated[
        list[EntryId], Field(max_length=IDS_PER_READING, default_factory=list, description="These are read.")
    ]
    limit: Annotated[int, Field(ge=1, le=PAGE_ENTRIES, description="How many unread pings to give.")] = 5
    recap: Annotated[bool, Field(description="Give `tasks` and `subjects` too.")] = False


class SentQuery(Input):
    before: Annotated[
        Omittable[Digits[EntryId]], Field(description="Only open questions, older than this entry.")
    ] = None


class UnreadCount(Answer):
    room_id: Id
    room_name: str
    session_id: Id
    name: str
    unread: Annotated[Natural, Field(description="Counted up to 200.")]
    more_unread: bool
    owed: Natural


class UnreadThread(Answer):
    thread_id: EntryId
    entry_ids: Annotated[list[EntryId], Field(description="Oldest first.")]


class UnreadThreads(Answer):
    """The newest 200 unread entries, in a pause too. Threads are in the order of their first."""

    threads: list[UnreadThread]
    has_more: bool


class Recipient(Answer):
    """One that has left the room has no name."""

    session_id: Id
    title: NotRequired[str]
    machine_name: NotRequired[str]
    state: DeliveryState
    reply_entry_id: NotRequired[EntryId]
    decline_entry_id: NotRequired[Annotated[EntryId, Field(description="It says why no answer will come.")]]
    attention: NotRequired[Attention]
    away_since: NotRequired[AwaySince]
    notified: NotRequired[
        Annotated[bool, Field(description="It has a subscription that tells of questions.")]
    ]
    read: NotRequired[Annotated[bool, Field(description="Known only of a standing participant.")]]


class Sent(Answer):
    entry_id: EntryId
    reply_required: bool
    recipients: list[Recipient]
