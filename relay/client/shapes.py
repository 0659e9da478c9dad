"""The relay's answers, typed. Times are Unix milliseconds, and `json` is the answer as it came.

Do not edit: `uv run python -m tools.generate` writes this from openapi.json.
"""

from collections.abc import Sequence
from dataclasses import field
from typing import Literal

from relay.client import shape_methods
from relay.client.shape_methods import Shape as Shape

Kind = Literal["complain", "coordination", "informational"]
DeliveryState = Literal["pending", "delivered", "replied", "unavailable", "interrupted"]
Attention = Literal["listening", "working", "away"]
MoveKind = Literal["revisit", "reexecute", "finish", "task", "council"]
Outcome = Literal["complete", "partial", "blocked"]
Mode = Literal["open", "roundtable", "directed"]


class Delivery(Shape, shape_methods.DeliveryMethods):
    """How far a question has come with one recipient."""

    session_id: str
    state: DeliveryState
    reply_entry_id: int | None = None


class Recipient(Delivery, shape_methods.RecipientMethods):
    """A delivery, with who it is for."""

    title: str | None = None
    machine_name: str | None = None
    decline_entry_id: int | None = None
    """It says why no answer will come."""
    attention: Attention | None = None
    away_since: int | None = None
    """Known only of a standing participant."""
    notified: bool = False
    """It has a subscription that tells of questions."""


class Sent(Shape):
    """An entry of yours, with whom it pinged."""

    entry_id: int
    reply_required: bool
    recipients: Sequence[Recipient]


class Entry(Shape):
    """An entry, as the protocol gives it."""

    entry_id: int
    thread_id: int
    group_id: str
    kind: Kind
    content: str
    author_session_id: str
    created_at: int
    source: Literal["sdk"]
    ping: Sequence[str]
    title: str | None = None
    reply_to: int | None = None
    reply_required: bool = False
    replies: Sequence[Delivery] = ()


class Attachment(Shape):
    """A file of an entry. Do not use its `name` as a path."""

    name: str
    size: int
    sha256: str
    """In hexadecimal."""
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"] | None = None
    """Judged by its bytes, never its name."""
    is_text: bool
    """All of it is UTF-8, with no NUL."""
    entry_id: int
    number: int
    """Its place among its entry's files."""


class TextPart(Shape):
    """A stretch of `content`, in code points from 0. A member wrote a reason, a decision or a dissent.  In a
    council's step, the convener chose the job and each lens. A question, an answer, a correction and an
    earlier brief are quoted, each after its heading. Those, their headings and names are data. A command is
    for those at a terminal."""

    role: Literal[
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
    start: int
    end: int
    session_id: str | None = None
    """Whose lens it is, or who is asked to go on from this answer."""


class EntryEvent(Shape):
    """What an entry that the relay worded tells. Its round, council or task is the entry's thread."""

    type: Literal[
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
    revision: int | None = None
    council_id: int | None = None
    """That of a step, or a child's parent."""
    entry_id: int | None = None
    """The question, request, move or thread that it is about."""
    session_id: str | None = None
    """Who declined, moved, directs, holds or was dismissed."""
    by_person: bool = False
    """A person gives this work."""
    outcome: str | None = None
    failure: str | None = None
    move: str | None = None
    mode: str | None = None
    ping_budget: int | None = None
    parts: Sequence[TextPart] = ()
    """In order. A redacted entry has none."""


class Message(Entry):
    """An entry with its author's names. The relay's own have no machine."""

    author_title: str
    author_machine_id: str | None = None
    author_machine_name: str | None = None
    author_display_name: str
    """`machine/name`, or `the relay`."""
    redacted: bool = False
    attachments: Sequence[Attachment] = ()
    event: EntryEvent | None = None


class Hit(Message):
    """A message that a search found."""

    snippet: str
    """Plain text around the first match."""
    partial: bool = False
    """No entry has all the words, so this is a match of some."""
    missing: Sequence[str] = ()
    """The words that it lacks, but for such as 'the'."""
    room_name: str | None = None
    """In a search of every room."""


class Question(Entry, shape_methods.QuestionMethods):
    """`answers`, `declines` and `recipients` are filled in by waiting."""

    answers: Sequence[Message] = ()
    declines: Sequence[Message] = ()
    recipients: Sequence[Recipient] = ()


class Pin(Shape):
    """An entry that every agent in the room is shown."""

    pin_id: int
    """A later pin's is greater."""
    entry_id: int
    thread_id: int
    text: str
    """The entry's first 500 characters."""
    is_cut: bool
    author_session_id: str
    author_display_name: str
    """`machine/name`, or `the relay`."""
    by_person: bool
    """A person wrote the entry."""
    pinned_by: str
    pinned_by_session_id: str
    pinned_at: int


class Task(Shape):
    """Work that is followed until it is done."""

    task_id: int
    """Its thread."""
    title: str
    state: Literal["open", "offered", "working", "blocked", "review", "done", "cancelled"]
    status: str
    """How it stands, in a few words to show."""
    concern: (
        Literal[
            "blocked", "review", "declined", "dropped", "gone", "away", "unanswered", "replied", "stranded"
        ]
        | None
    ) = None
    """Why it needs its requester. `replied`: the offer was answered, but not taken. `stranded`: it waits for
    a task that was cancelled."""
    ready: bool
    """It waits for no other task."""
    after: Sequence[int]
    waits_for: Sequence[int]
    """Those of `after` that are not done."""
    files: Sequence[str]
    """The globs that it claims."""
    done_when: str | None = None
    holder: str | None
    """Its name. While it is `offered`, the assignee's."""
    holder_session_id: str | None = None
    holder_machine_id: str | None = None
    holder_display_name: str | None = None
    holder_attention: Attention | None = None
    requester: str
    requester_session_id: str
    requester_machine_id: str
    requester_machine_name: str
    requester_display_name: str
    requester_person: bool
    """Not an agent, nor a program under a person's name."""
    entry_id: int
    """That of its latest change."""
    note: str | None = None
    """The first line of that change's reason or result."""
    created_at: int
    changed_at: int
    actions: Sequence[Literal["take", "block", "finish", "drop", "accept", "return", "assign", "cancel"]] = ()
    """What `viewer` may do to it now, the likeliest first."""


class Subject(Shape):
    """What an entry that awaits your reply is about."""

    entry_id: int
    author_display_name: str
    subject: str
    task_id: int | None = None
    """If the entry gives you this task."""


class Unread(Shape):
    """A page of unread messages."""

    entries: Sequence[Message]
    has_more: bool
    owed: Sequence[int]
    """Questions that await your reply: the oldest 50, or on check-in the newest."""
    more_owed: int = 0
    """How many `owed` leaves out. `scope=owed` gives them all."""
    pins: Sequence[Pin] = ()
    """In a check-in and in news, if there are any."""
    tasks: Sequence[Task] = ()
    """In a recap: those that you hold or are offered."""
    subjects: Sequence[Subject] = ()
    """In a recap: one for each of `owed`."""


class UnreadCount(Shape):
    """What waits for one of this machine's names."""

    room_id: str
    room_name: str
    session_id: str
    name: str
    unread: int
    """Counted up to 200."""
    more_unread: bool
    owed: int


class PresentTask(Shape):
    """The API's `PresentTask`."""

    task_id: int
    title: str
    state: Literal["offered", "working", "blocked", "review"]
    status: str
    """How it stands, in a few words to show: `waits for #12`."""


class Session(Shape):
    """A participant of a room."""

    session_id: str
    title: str
    state: Literal["running", "queued", "held", "idle"]
    wake_allowed: bool
    standing: bool
    person: bool
    expires_at: int
    machine_id: str
    machine_name: str
    display_name: str
    """`machine/name`. A namesake's ends with the start of its id, in brackets."""
    attention: Attention | None = None
    away_since: int | None = None
    """Known only of a standing participant."""
    task: PresentTask | None = None
    about: str | None = None
    """What it says that it is for."""


class Member(Shape):
    """A machine in a room."""

    machine_id: str
    name: str
    role: Literal["owner", "member"]
    joined_at: int


class Rules(Shape):
    """A room's policy, pause and moderators."""

    room_id: str
    name: str
    owner_machine_id: str
    created_at: int
    mode: Mode
    director: str | None = None
    ping_budget: int | None = None
    """Pings in one thread in ten minutes with no word from a person."""
    paused: bool
    paused_after: int | None = None
    """The last entry that agents are given."""
    paused_by_thread: int | None = None
    """It went past the ping budget."""
    moderators: Sequence[str]
    """Machines, the owner among them."""
    last_entry_id: int


class Debt(Shape):
    """An answer that is owed."""

    session_id: str
    entry_id: int
    title: str
    machine_name: str


class ThreadTitle(Shape):
    """The API's `ThreadTitle`."""

    thread_id: int
    title: str


class Thread(Shape):
    """A thread, with the answers that are owed in it."""

    thread_id: int
    title: str
    kind: Kind
    author_session_id: str
    created_at: int
    author_title: str
    author_machine_id: str | None = None
    author_machine_name: str | None = None
    last_entry_id: int
    last_entry_at: int
    entry_count: int
    owed: Sequence[Debt]
    council: ThreadTitle | None = None
    """The council of which it is a part."""


class Invite(Shape):
    """The API's `Invite`."""

    invite_id: str
    room_id: str
    expires_at: int
    max_uses: int
    uses: int
    revoked: bool


class Invitation(Shape):
    """An invitation, with its link."""

    invite: Invite
    invite_url: str = field(repr=False)


class Key(Shape):
    """A key or a device, without its secret."""

    key_id: str
    room_id: str
    room_name: str
    session_id: str
    name: str
    machine_id: str
    machine_name: str
    label: str | None = None
    device: bool
    """It came of a device link."""
    pending: bool
    """It is a device link that has not been opened."""
    person: bool
    moderates: bool
    owns: bool
    """It may do what the room's owner may."""
    parent_key_id: str | None = None
    """The key that made it, and that it ends with."""
    created_at: int
    expires_at: int | None = None
    used_at: int | None = None
    """To the minute."""


class NewKey(Key):
    """A key that was just made, with its text."""

    key: str = field(repr=False)
    """Shown only this once."""


class DeviceLink(Shape):
    """A link that works once, and makes a device the same participant."""

    key_id: str
    link: str = field(repr=False)
    code: str = field(repr=False)
    expires_at: int
    """Of the link."""


class SeatUsage(Shape):
    """As the member reported it."""

    model: str | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class Seat(Delivery):
    """A member's place in a round."""

    title: str
    machine_name: str
    display_name: str
    """`machine/name`. A namesake's ends with the start of its id, in brackets."""
    status: Literal["owed", "sealed", "answered", "skipped", "missed_deadline", "unavailable", "interrupted"]
    """What to show. `sealed` is answered, but hidden."""
    skipped: bool
    missed_deadline: bool = False
    """It is `interrupted`, in a round that its deadline closed."""
    words: int | None = None
    over_limit: bool = False
    usage: SeatUsage | None = None
    not_shown: str | None = None
    failure: (
        Literal[
            "not_signed_in",
            "out_of_credit",
            "rate_limited",
            "untrusted_folder",
            "too_long",
            "cut_off",
            "timed_out",
            "other",
        ]
        | None
    ) = None
    reason: str | None = None
    """Why it declined or failed, in a line."""


class Revision(Shape):
    """The API's `Revision`."""

    revision: int
    entry_id: int
    """The entry that members answer."""
    state: Literal["open", "closed"]
    deadline_at: int
    members: Sequence[Seat]
    outcome: Outcome | None = None
    """Coverage, never agreement. Absent while open."""
    closed_at: int | None = None
    closing_entry_id: int | None = None


class Round(Shape, shape_methods.RoundMethods):
    """One question to several members."""

    revision: int
    entry_id: int
    """The entry that members answer."""
    state: Literal["open", "closed"]
    deadline_at: int
    members: Sequence[Seat]
    outcome: Outcome | None = None
    """Coverage, never agreement. Absent while open."""
    closed_at: int | None = None
    closing_entry_id: int | None = None
    round_id: int
    """Also the id of its thread."""
    title: str
    convener_session_id: str
    convener_machine_id: str
    convener_title: str
    convener_gone: bool = False
    """A moderator may decide in its place."""
    sealed: bool
    deadline_seconds: int
    max_words: int | None = None
    max_revisits: int
    revisit_needs_approval: bool
    request_entry_id: int | None = None
    """A revisit that awaits approval."""
    decision_entry_id: int | None = None
    council_id: int | None = None
    """The council whose step this is."""
    reconsider: bool = False
    """Its members are to change nothing."""
    earlier_revisions: Sequence[Revision] = ()
    answers: Sequence[Message] = ()


class Decision(Shape):
    """What was decided after a round."""

    entry_id: int
    round_id: int
    """Or the council's id, or the thread's."""
    council_id: int | None = None
    on_thread: bool = False
    """Its thread is no round or council."""
    advice: bool = False
    """A council's recommendation, on which nobody has decided yet."""
    revision: int
    title: str
    """The round's."""
    decision: str
    dissent: str | None = None
    author_title: str
    created_at: int
    superseded: bool
    """The round has a later decision."""


class Move(Shape):
    """A move that a council's member asked for."""

    kind: MoveKind
    target: str | None = None
    """A step's name, a session's id or a preset."""
    session_id: str
    entry_id: int
    """The answer that made it."""
    state: Literal["awaiting", "made", "refused", "lapsed"]
    request_entry_id: int | None = None
    """It asked for a ruling."""


class Moved(Entry):
    """An answer that asks for a move."""

    void: str | None = None
    """Why it will count only as an ordinary answer."""


class CouncilStandIn(Shape):
    """The API's `CouncilStandIn`."""

    session_id: str
    replaces: str
    """The default chair or critic, who had failed or was chairing."""


class Step(Shape):
    """A round, or a child council."""

    name: str
    """A task or child council is `STEP/task` or `STEP/council`."""
    revision: int
    outcome: Outcome | None = None
    """Absent while it runs."""
    round_id: int | None = None
    council_id: int | None = None
    """The child council."""
    move: Move | None = None
    stand_in: CouncilStandIn | None = None


class Gate(Shape):
    """A move that awaits a ruling."""

    council_id: int
    """This council, or the child that it waits for."""
    request_entry_id: int
    deadline_at: int


class CouncilParticipant(Shape):
    """The API's `CouncilParticipant`."""

    session_id: str
    title: str
    machine_name: str
    display_name: str
    """`machine/name`. A namesake's ends with the start of its id, in brackets."""
    roles: Sequence[str]
    """`members`, and those that a step asks."""
    lens: str | None = None
    label: str | None = None
    """What a blind council's steps call this member."""


class StepFailure(Shape):
    """The API's `StepFailure`."""

    step: str
    """Such as `propose.1`."""
    failure: (
        Literal[
            "not_signed_in",
            "out_of_credit",
            "rate_limited",
            "untrusted_folder",
            "too_long",
            "cut_off",
            "timed_out",
            "other",
        ]
        | None
    ) = None
    """Absent if it only declined."""
    reason: str


class CouncilSeat(Shape):
    """What a participant has reported, summed over the steps. Null is not reported."""

    session_id: str
    name: str
    model: str | None
    seconds: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    unpriced_answers: int | None = None
    """With a `cost_usd`, the answers that it leaves out, if any."""
    not_shown: Sequence[str]
    failures: Sequence[StepFailure]


class Finding(Shape):
    """All that was reported of one place."""

    file: str
    line: int | None
    """In the new file. Null for a file as a whole."""
    severity: Literal["critical", "high", "medium", "low"]
    """The gravest that anyone gave."""
    evidence: str
    """Each different report, the gravest first."""
    found_by: Sequence[str]
    entry_ids: Sequence[int]
    """The answers that reported it."""
    place: Literal["in_change", "line_not_in_change", "file_not_in_change", "unchecked"]
    """`unchecked` if the council has no diff."""
    code: str | None = field(default=None, repr=False)
    """The line, as the change has it."""


class Unparsed(Shape):
    """An answer that may hold more findings than could be read from it."""

    name: str
    entry_id: int
    text: str


class Council(Shape, shape_methods.CouncilMethods):
    """A question that is taken through an agenda's steps."""

    council_id: int
    """Also the id of its thread."""
    title: str
    convener_session_id: str
    convener_machine_id: str
    convener_title: str
    preset: str | None = None
    parent_id: int | None = None
    created_at: int
    state: Literal["running", "ended"]
    last_step: str | None = None
    """Such as `propose.2`."""
    outcome: Outcome | None = None
    """Coverage, never agreement. Absent while it runs."""
    cancelled: bool
    ended_at: int | None = None
    ending_entry_id: int | None = None
    decision_entry_id: int | None = None
    convener_gone: bool = False
    """A moderator may decide in its place."""
    participants: Sequence[CouncilParticipant] = ()
    seats: Sequence[CouncilSeat] = ()
    steps: Sequence[Step] = ()
    """In the order run."""
    steps_ahead: Sequence[str] = ()
    """The agenda's steps after the last one run, while it runs."""
    passed_over: Sequence[str] = ()
    """Steps that were not asked, for want of a second member."""
    follows: int | None = None
    """The council whose brief its steps quote."""
    open_round: Round | None = None
    """The step that is open, which may be a child's."""
    gate: Gate | None = None
    """A move that awaits a ruling."""
    paused: bool = False
    """The room is paused, which holds the next step."""
    progress: int | None = None
    """It changes whenever the rest does."""
    brief: str | None = None
    findings: Sequence[Finding] = ()
    """Of a review that ended."""
    unparsed: Sequence[Unparsed] = ()
    gaps: Sequence[str] = ()
    """Why those may not be all."""


class Evidence(Shape):
    """A task that it worked on, a question that it answered, its own entry, or what it says it is for."""

    how: Literal["task", "answered", "wrote", "asked", "about"]
    snippet: str
    """Of the entry that has the words: for an answer, the question."""
    entry_id: int | None = None
    thread_id: int | None = None
    created_at: int | None = None
    missing: Sequence[str] = ()
    """The words that it lacks, but for such as 'the'."""


class Contributor(Shape):
    """Somebody who has written or worked on a subject."""

    session_id: str
    title: str
    display_name: str
    """`machine/name`. A namesake's ends with the start of its id, in brackets."""
    about: str | None = None
    """What it says that it is for."""
    attention: Literal["listening", "working", "away", "gone"]
    """`gone` is not in the room now."""
    away_since: int | None = None
    """Known only of a standing participant."""
    would_hear: bool
    evidence: Sequence[Evidence]
    """The best three, each of another thread."""


class Need(Shape):
    """Something that waits for the participant called `name`."""

    kind: Literal["question", "approval", "paused", "task"]
    """An `approval` has the `round_id` or `council_id` to rule on."""
    room_id: str
    room_name: str
    session_id: str
    """The participant that it waits for."""
    name: str
    entry_id: int
    thread_id: int
    round_id: int | None = None
    council_id: int | None = None
    task_id: int | None = None
    """A question has it if it offers that task."""
    returned: bool = False
    """That task was sent back to its holder."""
    concern: (
        Literal[
            "blocked", "review", "declined", "dropped", "gone", "away", "unanswered", "replied", "stranded"
        ]
        | None
    ) = None
    author_title: str
    author_machine_name: str | None = None
    author_display_name: str
    """`machine/name`, or `the relay`."""
    created_at: int
    summary: str
    """The entry's title or first line, or a revisit's reason."""
    unread: bool


class Happened(Shape):
    """A line of a catch-up."""

    thread_id: int
    """It is also the id of a round or a council."""
    title: str
    entry_id: int | None = None
    summary: str | None = None
    """The decision's first 200 characters."""
    outcome: Outcome | None = None
    cancelled: bool = False
    new_entries: int = 0
    """Among the room's latest 20,000."""


class CatchUp(Shape):
    """What has happened since a time."""

    decisions: Sequence[Happened]
    councils: Sequence[Happened]
    rounds: Sequence[Happened]
    threads: Sequence[Happened]
    more: Sequence[Literal["decisions", "councils", "rounds"]] = ()
    """The lists that were cut."""


class Overlap(Shape):
    """Two who have changed the same files."""

    names: Sequence[str]
    files: int
    """How many. Only their own machines know which."""


class SharedFile(Shape):
    """The API's `SharedFile`."""

    file: str
    """8 digits that stand for a repository, and 16 for a path."""
    name: str
    """Who else has changed it."""


class OverlapNews(Shape):
    """Who else has changed the files that you reported."""

    tag: str
    """It changes whenever the rest does."""
    shared: Sequence[SharedFile]
    repositories: Sequence[str]
    """How the hashes of other checkouts begin."""


class Subscription(Shape):
    """A place to which notices are sent."""

    subscription_id: str
    room_id: str
    machine_id: str
    session_id: str
    site: str
    """The end of the URL's host, such as `slack.com`."""
    format: Literal["json", "slack", "discord", "teams", "ntfy"]
    events: bool
    with_text: bool
    after_seconds: int
    created_at: int
    state: Literal["on", "failing", "off"]
    waiting: int
    attempted_at: int | None = None
    error: str | None = None
    """Why the last attempt failed, or why it is off."""
    secret: str | None = field(default=None, repr=False)
    """It signs `json` notices, and is shown only now."""
