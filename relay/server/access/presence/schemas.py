from typing import Annotated, Literal, NotRequired

from pydantic import Field, field_validator, with_config
from typing_extensions import TypedDict

from relay.server.platform.shapes import Answer, Id, Input, Name, Natural
from relay.shared.names import ABOUT_CHARACTERS

_WEEK_SECONDS = 7 * 24 * 3600

Title = Annotated[str, Field(max_length=200)]
Rejoin = Annotated[bool, Field(description="Come back after a dismissal. Only when its owner asks.")]
AsPerson = Annotated[bool, Field(description="It is a person. This counts only when the participant is new.")]
About = Annotated[str, Field(max_length=ABOUT_CHARACTERS, description="What it says that it is for.")]
Attention = Literal["listening", "working", "away"]
DisplayName = Annotated[
    str, Field(description="`machine/name`. A namesake's ends with the start of its id, in brackets.")
]
AuthorDisplayName = Annotated[str, Field(description="`machine/name`, or `the relay`.")]
AwaySince = Annotated[Natural, Field(description="Known only of a standing participant.")]


@with_config(Input.model_config)
class PresentSession(TypedDict):
    session_id: Id
    title: Title
    state: Literal["running", "queued", "held", "idle"]
    wake_allowed: bool


class Presence(Input):
    sessions: Annotated[list[PresentSession], Field(max_length=128)]
    lease_seconds: Annotated[int, Field(ge=15, le=90)] = 60

    @field_validator("sessions")
    @classmethod
    def _each_once(cls, sessions: list[PresentSession]) -> list[PresentSession]:
        if len({session["session_id"] for session in sessions}) != len(sessions):
            raise ValueError("a session_id is repeated")
        return sessions


class Standing(Input):
    name: Name
    lease_seconds: Annotated[int, Field(ge=15, le=_WEEK_SECONDS)] = _WEEK_SECONDS
    rejoin: Rejoin = False
    person: AsPerson = False


class PresentTask(Answer):
    task_id: Natural
    title: str
    state: Literal["offered", "working", "blocked", "review"]
    status: Annotated[str, Field(description="How it stands, in a few words to show: `waits for #12`.")]


class Participant(Answer):
    session_id: Id
    title: Title
    state: Literal["running", "queued", "held", "idle"]
    wake_allowed: bool
    standing: bool
    person: bool
    expires_at: Natural
    machine_id: Id
    machine_name: Name
    display_name: DisplayName
    attention: Attention
    away_since: NotRequired[AwaySince]
    task: NotRequired[PresentTask]
    about: NotRequired[About]


class Roster(Answer):
    sessions: list[Participant]


class Lease(Answer):
    expires_at: Natural


class ListedSession(Answer):
    session_id: Id
    title: Title
    state: Literal["running", "queued", "held"]
