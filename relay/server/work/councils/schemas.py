from typing import Annotated, Literal, NotRequired

from pydantic import Field

from relay.server.access.presence.schemas import DisplayName
from relay.server.platform.shapes import Answer, Digits, EntryId, Id, Input, Natural, Omittable
from relay.server.work.councils.agenda import MoveKind
from relay.server.work.councils.next_step import MoveState
from relay.server.work.rounds.schemas import Outcome, Round
from relay.shared.usage import Failure


class CouncilQuery(Input):
    progress: Annotated[
        Omittable[Digits[Natural]],
        Field(description="`Prefer: wait` ends once the council's `progress` differs, or else at its end."),
    ] = None


class BriefQuery(Input):
    part: Annotated[
        Omittable[Literal["advice"]],
        Field(description="Only its question, recommendation and dissent, for `earlier_brief`."),
    ] = None


class CouncilMove(Answer):
    kind: MoveKind
    target: NotRequired[Annotated[str, Field(description="A step's name, a session's id or a preset.")]]
    session_id: Id
    entry_id: Annotated[EntryId, Field(description="The answer that made it.")]
    state: MoveState
    request_entry_id: NotRequired[Annotated[EntryId, Field(description="It asked for a ruling.")]]


class CouncilStandIn(Answer):
    session_id: Id
    replaces: Annotated[Id, Field(description="The default chair or critic, who had failed or was chairing.")]


class CouncilStep(Answer):
    name: Annotated[str, Field(description="A task or child council is `STEP/task` or `STEP/council`.")]
    revision: Natural
    outcome: NotRequired[Annotated[Outcome, Field(description="Absent while it runs.")]]
    round_id: NotRequired[EntryId]
    council_id: NotRequired[Annotated[EntryId, Field(description="The child council.")]]
    move: NotRequired[CouncilMove]
    stand_in: NotRequired[CouncilStandIn]


class CouncilParticipant(Answer):
    session_id: Id
    title: str
    machine_name: str
    display_name: DisplayName
    roles: Annotated[list[str], Field(description="`members`, and those that a step asks.")]
    lens: NotRequired[str]
    label: NotRequired[Annotated[str, Field(description="What a blind council's steps call this member.")]]


class StepFailure(Answer):
    step: Annotated[str, Field(description="Such as `propose.1`.")]
    failure: NotRequired[Annotated[Failure, Field(description="Absent if it only declined.")]]
    reason: str


class CouncilSeat(Answer):
    """What a participant has reported, summed over the steps. Null is not reported."""

    session_id: Id
    name: str
    model: str | None
    seconds: float | None
    input_tokens: Natural | None
    output_tokens: Natural | None
    cost_usd: float | None
    unpriced_answers: NotRequired[
        Annotated[Natural, Field(description="With a `cost_usd`, the answers that it leaves out, if any.")]
    ]
    not_shown: list[str]
    failures: list[StepFailure]


class CouncilSummary(Answer):
    council_id: Annotated[EntryId, Field(description="Also the id of its thread.")]
    title: str
    convener_session_id: Id
    convener_machine_id: Id
    convener_title: str
    preset: NotRequired[str]
    parent_id: NotRequired[EntryId]
    created_at: Natural
    state: Literal["running", "ended"]
    last_step: NotRequired[Annotated[str, Field(description="Such as `propose.2`.")]]
    outcome: NotRequired[
        Annotated[Outcome, Field(description="Coverage, never agreement. Absent while it runs.")]
    ]
    cancelled: bool
    ended_at: NotRequired[Natural]
    ending_entry_id: NotRequired[EntryId]
    decision_entry_id: NotRequired[EntryId]
    convener_gone: NotRequired[Annotated[bool, Field(description="A moderator may decide in its place.")]]


class Gate(Answer):
    council_id: Annotated[EntryId, Field(description="This council, or the child that it waits for.")]
    request_entry_id: EntryId
    deadline_at: Natural


class CouncilView(CouncilSummary):
    participants: list[CouncilParticipant]
    seats: list[CouncilSeat]
    steps: Annotated[list[CouncilStep], Field(description="In the order run.")]
    steps_ahead: NotRequired[
        Annotated[list[str], Field(description="The agenda's steps after the last one run, while it runs.")]
    ]
    passed_over: NotRequired[
        Annotated[list[str], Field(description="Steps that were not asked, for want of a second member.")]
    ]
    follows: NotRequired[Annotated[EntryId, Field(description="The council whose brief its steps quote.")]]
    open_round: NotRequired[
        Annotated[Round, Field(description="The step that is open, which may be a child's.")]
    ]
    gate: NotRequired[Annotated[Gate, Field(description="A move that awaits a ruling.")]]
    paused: Annotated[bool, Field(description="The room is paused, which holds the next step.")]
    progress: Annotated[Natural, Field(description="It changes whenever the rest does.")]


class CouncilPage(Answer):
    """Newest first. To go on, give the last `council_id` as `before`."""

    entries: list[CouncilSummary]
    has_more: bool
