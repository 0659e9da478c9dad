"""The relay's answers, typed. Times are Unix milliseconds, and `json` is the answer as it came."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self, get_args, get_origin

Kind = Literal["coordination", "informational", "complain"]
DeliveryState = Literal["pending", "delivered", "replied", "unavailable", "interrupted"]
Attention = Literal["listening", "working", "away"]
MoveKind = Literal["revisit", "reexecute", "finish", "task", "council"]
Outcome = Literal["complete", "partial", "blocked"]
Mode = Literal["open", "roundtable", "directed"]


@dataclass(frozen=True, kw_only=True)
class Shape:
    json: Mapping[str, Any] = field(repr=False, compare=False)

    @classmethod
    def read(cls, json: Mapping[str, Any]) -> Self:
        """A field that a newer relay adds is found only in `json`."""
        values = {each.name: _typed(each.type, json[each.name]) for each in fields(cls) if each.name in json}
        return cls(json=json, **values)


def _typed(hint: Any, value: Any) -> Any:
    shapes = (each for each in get_args(hint) if isinstance(each, type) and issubclass(each, Shape))
    if (shape := next(shapes, None)) is None:
        return value
    return [shape.read(each) for each in value] if get_origin(hint) is Sequence else shape.read(value)


@dataclass(frozen=True, kw_only=True)
class Delivery(Shape):
    session_id: str
    state: DeliveryState
    reply_entry_id: int | None = None

    @property
    def is_open(self) -> bool:
        return self.state in ("pending", "delivered")


@dataclass(frozen=True, kw_only=True)
class Recipient(Delivery):
    title: str | None = None
    """None once it has left the room."""
    machine_name: str | None = None
    attention: Attention | None = None
    away_since: int | None = None
    notified: bool = False
    """It has a subscription that tells it of questions."""
    decline_entry_id: int | None = None

    @property
    def has_read(self) -> bool | None:
        """None where the relay cannot know, as for a gateway's session."""
        return self.json.get("read")


@dataclass(frozen=True, kw_only=True)
class Sent(Shape):
    entry_id: int
    reply_required: bool
    recipients: Sequence[Recipient]


@dataclass(frozen=True, kw_only=True)
class Entry(Shape):
    entry_id: int
    thread_id: int
    kind: Kind
    content: str
    author_session_id: str
    created_at: int
    ping: Sequence[str]
    title: str | None = None
    reply_to: int | None = None
    reply_required: bool = False
    replies: Sequence[Delivery] = ()


@dataclass(frozen=True, kw_only=True)
class Attachment(Shape):
    entry_id: int
    number: int
    name: str
    """Its sender's text. Do not use it as a path."""
    size: int
    sha256: str
    is_text: bool
    media_type: str | None = None
    """Only for a PNG, JPEG, GIF or WebP image."""


@dataclass(frozen=True, kw_only=True)
class Message(Entry):
    """An entry with its author's names. The relay's own have no machine."""

    author_title: str
    author_machine_name: str | None = None
    redacted: bool = False
    attachments: Sequence[Attachment] = ()


@dataclass(frozen=True, kw_only=True)
class Hit(Message):
    snippet: str


@dataclass(frozen=True, kw_only=True)
class Question(Entry):
    """`answers`, `declines` and `recipients` are filled in by waiting."""

    answers: Sequence[Message] = ()
    declines: Sequence[Message] = ()
    recipients: Sequence[Recipient] = ()

    @property
    def is_open(self) -> bool:
        return any(each.is_open for each in self.replies)


@dataclass(frozen=True, kw_only=True)
class Unread(Shape):
    entries: Sequence[Message]
    has_more: bool
    owed: Sequence[int]
    more_owed: int = 0
    """How many questions `owed` leaves out. The scope `owed` gives them all."""


@dataclass(frozen=True, kw_only=True)
class UnreadCount(Shape):
    room_id: str
    room_name: str
    session_id: str
    name: str
    unread: int
    more_unread: bool
    owed: int


@dataclass(frozen=True, kw_only=True)
class Session(Shape):
    session_id: str
    title: str
    state: Literal["running", "queued", "held", "idle"]
    standing: bool
    person: bool
    machine_id: str
    machine_name: str
    attention: Attention | None = None
    away_since: int | None = None


@dataclass(frozen=True, kw_only=True)
class Member(Shape):
    machine_id: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Rules(Shape):
    """A room's policy, pause and moderators."""

    mode: Mode
    paused: bool
    moderators: Sequence[str]
    director: str | None = None
    ping_budget: int | None = None
    paused_by_thread: int | None = None


@dataclass(frozen=True, kw_only=True)
class Debt(Shape):
    entry_id: int
    title: str


@dataclass(frozen=True, kw_only=True)
class Thread(Shape):
    thread_id: int
    title: str
    entry_count: int
    last_entry_id: int
    owed: Sequence[Debt]


@dataclass(frozen=True, kw_only=True)
class Invitation(Shape):
    invite_url: str = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Seat(Delivery):
    """A member's place in a round."""

    title: str
    machine_name: str
    skipped: bool
    missed_deadline: bool = False
    words: int | None = None
    over_limit: bool = False


@dataclass(frozen=True, kw_only=True)
class Round(Shape):
    round_id: int
    revision: int
    entry_id: int
    title: str
    convener_title: str
    state: Literal["open", "closed"]
    sealed: bool
    deadline_at: int
    members: Sequence[Seat]
    outcome: Outcome | None = None
    convener_gone: bool = False
    """A moderator may decide in its place."""
    request_entry_id: int | None = None
    """A revisit that awaits a moderator's approval."""
    decision_entry_id: int | None = None
    council_id: int | None = None
    """The council whose step this is."""
    reconsider: bool = False
    """Its members are to change nothing."""
    answers: Sequence[Message] = ()

    @property
    def has_ended(self) -> bool:
        return self.state == "closed" and self.request_entry_id is None


@dataclass(frozen=True, kw_only=True)
class Decision(Shape):
    entry_id: int
    round_id: int
    title: str
    decision: str
    author_title: str
    created_at: int
    superseded: bool
    dissent: str | None = None


@dataclass(frozen=True, kw_only=True)
class Move(Shape):
    kind: MoveKind
    session_id: str
    entry_id: int
    state: Literal["awaiting", "made", "refused", "lapsed"]
    target: str | None = None


@dataclass(frozen=True, kw_only=True)
class Moved(Entry):
    void: str | None = None
    """Why it will count only as an ordinary answer."""


@dataclass(frozen=True, kw_only=True)
class Step(Shape):
    """A round, or a child council."""

    name: str
    revision: int
    outcome: Outcome | None = None
    round_id: int | None = None
    council_id: int | None = None
    move: Move | None = None


@dataclass(frozen=True, kw_only=True)
class Gate(Shape):
    """A move that awaits a ruling."""

    request_entry_id: int
    deadline_at: int


@dataclass(frozen=True, kw_only=True)
class Council(Shape):
    council_id: int
    title: str
    convener_title: str
    state: Literal["running", "ended"]
    cancelled: bool
    outcome: Outcome | None = None
    last_step: str | None = None
    steps: Sequence[Step] = ()
    open_round: Round | None = None
    gate: Gate | None = None
    paused: bool = False
    brief: str | None = None

    @property
    def has_ended(self) -> bool:
        return self.state == "ended"


@dataclass(frozen=True, kw_only=True)
class Need(Shape):
    kind: Literal["question", "approval", "paused"]
    room_id: str
    room_name: str
    name: str
    """Of the participant that it waits for."""
    entry_id: int
    author_title: str
    summary: str
    author_machine_name: str | None = None
    round_id: int | None = None
    council_id: int | None = None


@dataclass(frozen=True, kw_only=True)
class Happened(Shape):
    """A line of a catch-up."""

    thread_id: int
    title: str
    entry_id: int | None = None
    summary: str | None = None
    outcome: Outcome | None = None
    new_entries: int = 0


@dataclass(frozen=True, kw_only=True)
class CatchUp(Shape):
    decisions: Sequence[Happened]
    councils: Sequence[Happened]
    rounds: Sequence[Happened]
    threads: Sequence[Happened]
    more: Sequence[str] = ()
    """The lists that were cut."""


@dataclass(frozen=True, kw_only=True)
class Subscription(Shape):
    subscription_id: str
    site: str
    format: Literal["json", "slack", "ntfy"]
    state: Literal["on", "failing", "off"]
    attempted_at: int | None = None
    error: str | None = None
    secret: str | None = field(default=None, repr=False)
