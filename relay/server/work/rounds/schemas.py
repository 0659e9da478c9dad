from typing import Annotated, Literal, NotRequired

from pydantic import AfterValidator, Field

from relay.server.access.presence.schemas import DisplayName
from relay.server.messages.entries.schemas import DeliveryState, Limit
from relay.server.messages.entries.text import check_text
from relay.server.messages.history.schemas import BackwardQuery
from relay.server.platform.shapes import Answer, Digits, EntryId, Id, Input, Natural, Omittable, Prose, Text
from relay.shared.usage import MODEL_CHARACTERS, NOT_SHOWN_CHARACTERS, Failure

Outcome = Literal["complete", "partial", "blocked"]
SeatStatus = Literal["owed", "sealed", "answered", "skipped", "missed_deadline", "unavailable", "interrupted"]
DeadlineSeconds = Annotated[int, Field(ge=1, le=7 * 24 * 3600)]
MaxWords = Annotated[int, Field(ge=1, le=100_000)]
MaxRevisits = Annotated[int, Field(ge=0, le=10)]


def _one_line(value: str) -> str:
    check_text("What is reported", value, 4 * NOT_SHOWN_CHARACTERS)
    return " ".join(value.split())


Amount = Annotated[float, Field(ge=0, le=1e9)]
Tokens = Annotated[int, Field(ge=0, le=10**12)]


class ReportedUsage(Input):
    model: Omittable[Annotated[Prose, Field(max_length=MODEL_CHARACTERS), AfterValidator(_one_line)]] = None
    seconds: Omittable[Amount] = None
    input_tokens: Omittable[Tokens] = None
    output_tokens: Omittable[Tokens] = None
    cost_usd: Omittable[Amount] = None


class Report(Input):
    """A round's seat keeps it. A retry need not repeat it."""

    usage: Omittable[ReportedUsage] = None
    not_shown: Omittable[
        Annotated[
            Prose,
            Field(max_length=NOT_SHOWN_CHARACTERS, description="What of the question you were not shown."),
            AfterValidator(_one_line),
        ]
    ] = None


class ByConvener(Input):
    session_id: Id
    idempotency_key: Omittable[Text] = None


class RoundOpening(ByConvener):
    content: Text
    members: Annotated[list[Id], Field(min_length=2, max_length=255)]
    sealed: bool
    deadline_seconds: DeadlineSeconds
    max_words: Omittable[MaxWords] = None
    title: Omittable[Text] = None
    max_revisits: MaxRevisits = 1
    revisit_needs_approval: bool = False


class Skip(Input):
    member: Annotated[Id, Field(description="The session to stop waiting for.")]


class Revisit(ByConvener):
    reason: Prose


class ApprovalQuery(Input):
    request_entry_id: Annotated[
        Omittable[Digits[EntryId]], Field(description="409 if that is not the request that awaits approval.")
    ] = None


class Deciding(ByConvener):
    decision: Prose
    dissent: Omittable[Prose] = None


class RoundQuery(Input):
    until: Annotated[
        Literal["closed", "ended"],
        Field(description="What `Prefer: wait` waits for. `ended` also outlasts a revisit's approval."),
    ] = "closed"


class RoundsQuery(BackwardQuery):
    limit: Limit = 20


class DecisionsQuery(RoundsQuery):
    thread_id: Annotated[Omittable[Digits[EntryId]], Field(description="Only its own. Not with `q`.")] = None
    q: Omittable[
        Annotated[str, Field(max_length=500, description="Words of the decision or its dissent.")]
    ] = None


class SeatUsage(Answer):
    """As the member reported it."""

    model: NotRequired[str]
    seconds: NotRequired[float]
    input_tokens: NotRequired[Natural]
    output_tokens: NotRequired[Natural]
    cost_usd: NotRequired[float]


class Seat(Answer):
    """While a sealed round is open, it has no answer's id, length or usage."""

    session_id: Id
    title: str
    machine_name: str
    display_name: DisplayName
    status: Annotated[SeatStatus, Field(description="What to show. `sealed` is answered, but hidden.")]
    state: DeliveryState
    skipped: bool
    missed_deadline: NotRequired[
        Annotated[bool, Field(description="It is `interrupted`, in a round that its deadline closed.")]
    ]
    reply_entry_id: NotRequired[EntryId]
    words: NotRequired[Natural]
    over_limit: NotRequired[bool]
    usage: NotRequired[SeatUsage]
    not_shown: NotRequired[str]
    failure: NotRequired[Failure]
    reason: NotRequired[Annotated[str, Field(description="Why it declined or failed, in a line.")]]


class Revision(Answer):
    revision: Natural
    entry_id: Annotated[EntryId, Field(description="The entry that members answer.")]
    state: Literal["open", "closed"]
    deadline_at: Natural
    members: list[Seat]
    outcome: NotRequired[
        Annotated[Outcome, Field(description="Coverage, never agreement. Absent while open.")]
    ]
    closed_at: NotRequired[Natural]
    closing_entry_id: NotRequired[EntryId]


class RoundSummary(Revision):
    """A round, with its latest revision."""

    round_id: Annotated[EntryId, Field(description="Also the id of its thread.")]
    title: str
    convener_session_id: Id
    convener_machine_id: Id
    convener_title: str
    convener_gone: NotRequired[Annotated[bool, Field(description="A moderator may decide in its place.")]]
    sealed: bool
    deadline_seconds: Natural
    max_words: NotRequired[Natural]
    max_revisits: Natural
    revisit_needs_approval: bool
    request_entry_id: NotRequired[Annotated[EntryId, Field(description="A revisit that awaits approval.")]]
    decision_entry_id: NotRequired[EntryId]
    council_id: NotRequired[Annotated[EntryId, Field(description="The council whose step this is.")]]
    reconsider: NotRequired[Annotated[bool, Field(description="Its members are to change nothing.")]]


class Round(RoundSummary):
    earlier_revisions: list[Revision]


class RoundPage(Answer):
    """Newest first. To go on, give the last `round_id` as `before`."""

    entries: list[RoundSummary]
    has_more: bool


class Decision(Answer):
    entry_id: EntryId
    round_id: Annotated[EntryId, Field(description="Or the council's id, or the thread's.")]
    council_id: NotRequired[EntryId]
    on_thread: NotRequired[Annotated[bool, Field(description="Its thread is no round or council.")]]
    advice: NotRequired[
        Annotated[bool, Field(description="A council's recommendation, on which nobody has decided yet.")]
    ]
    revision: Natural
    title: Annotated[str, Field(description="The round's.")]
    decision: str
    dissent: NotRequired[str]
    author_title: str
    created_at: Natural
    superseded: Annotated[bool, Field(description="The round has a later decision.")]


class DecisionPage(Answer):
    """Newest first. To go on, give the last `entry_id` as `before`."""

    entries: list[Decision]
    has_more: bool
