"""The one interface to whatever answers: a coding agent, a command, an ACP agent or a model's endpoint."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

N = TypeVar("N", int, float)


class Kind(StrEnum):
    SIGNED_OUT = "not_signed_in"
    OUT_OF_CREDIT = "out_of_credit"
    RATE_LIMITED = "rate_limited"
    UNTRUSTED_FOLDER = "untrusted_folder"
    TOO_LONG = "too_long"
    CUT_OFF = "cut_off"
    TIMED_OUT = "timed_out"
    OTHER = "other"


_REASONS = {
    Kind.SIGNED_OUT: "it is not signed in.",
    Kind.OUT_OF_CREDIT: "it is out of credit.",
    Kind.RATE_LIMITED: "it is rate limited.",
    Kind.UNTRUSTED_FOLDER: "it does not trust its folder.",
    Kind.TOO_LONG: "the question is too long for its model.",
    Kind.CUT_OFF: "it was cut off before it answered.",
    Kind.TIMED_OUT: "it ran out of time.",
    Kind.OTHER: "it failed.",
}


def _added(first: N | None, second: N | None) -> N | None:
    return second if first is None else first + (second or 0)


class Usage(NamedTuple):
    """Of one question. None is what was not reported. Input tokens include those read from a cache."""

    model: str | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    def plus(self, later: "Usage") -> "Usage":
        return Usage(
            later.model or self.model,
            _added(self.seconds, later.seconds),
            _added(self.input_tokens, later.input_tokens),
            _added(self.output_tokens, later.output_tokens),
            _added(self.cost_usd, later.cost_usd),
        )


class Failure(Exception):
    """`reason` is for the room, so it holds only our own words.

    `detail` is for the owner alone. Its first line, which may be empty, is logged. The rest is only saved.
    """

    def __init__(self, kind: Kind, detail: str = "", *, reason: str = "", usage: Usage | None = None) -> None:
        self.kind, self.detail, self.usage = kind, detail, usage or Usage()
        self.reason = reason or _REASONS[kind]
        super().__init__(self.reason)

    @property
    def is_plain(self) -> bool:
        """Whether its reason says no more than its kind."""
        return self.reason == _REASONS[self.kind]

    @property
    def advice(self) -> str:
        return self.detail.partition("\n")[0]


class Forgotten(Failure):
    """It cannot go on with the conversation, as when that was deleted or has grown too long."""


class NotNow(Exception):
    """A fault of this machine's, and not of the question, which waits. `cause` is for the owner."""

    def __init__(self, reason: str, cause: str) -> None:
        self.reason, self.cause = reason, cause


class Question(NamedTuple):
    prompt: str
    # The folder of attached files, for an adapter that has tools.
    files: Path | None = None
    # That of an earlier answer, to go on with.
    conversation: str | None = None
    allow_writes: bool = False
    # For a program's environment.
    variables: Mapping[str, str] = {}


class Answer(NamedTuple):
    text: str
    usage: Usage = Usage()
    conversation: str | None = None
    # For the owner, should the text turn out to say nothing.
    output: str = ""


class Watch(Protocol):
    """The asker's hold on a run. Only the thread that called `answer` uses it."""

    def tick(self) -> None:
        """Call it several times a second. It raises to end the run, as when its time is up."""

    def queued(self) -> AbstractContextManager[None]:
        """Time inside it is spent waiting for a turn, and counts against no limit. Go on ticking."""


class Adapter(Protocol):
    @property
    def has_tools(self) -> bool:
        """Whether it can open files. If not, it knows only its prompt."""

    def most_bytes(self) -> int | None:
        """Of a prompt that is sure to leave room for an answer. None if no limit is known."""

    def check(self) -> None:
        """Raise a `CommandError` that says what to do, unless it is ready. It asks no model anything."""

    def answer(self, question: Question, watch: Watch) -> Answer:
        """It raises `Failure`, `NotNow` or what `watch` raises, and leaves nothing running."""
