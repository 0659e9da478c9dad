from typing import Annotated, Literal, NotRequired

from pydantic import Field

from relay.server.platform.shapes import Answer, Id, Input, Natural, Omittable

Format = Literal["json", "slack", "discord", "teams", "ntfy"]


class Subscribing(Input):
    url: Annotated[str, Field(min_length=1, max_length=2000, description="It is never shown again.")]
    format: Annotated[Omittable[Format], Field(description="Default: by the URL's host, or else `json`.")] = (
        None
    )
    events: Annotated[
        bool, Field(description="The room's events, and not what needs you. For moderators.")
    ] = False
    with_text: bool = False
    after_seconds: Annotated[
        Omittable[Annotated[int, Field(ge=0, le=86_400)]],
        Field(description="What you read within this time is not sent. Default: 30. Events go at once."),
    ] = None


class Subscription(Answer):
    subscription_id: Id
    room_id: Id
    machine_id: Id
    session_id: Id
    site: Annotated[str, Field(description="The end of the URL's host, such as `slack.com`.")]
    format: Format
    events: bool
    with_text: bool
    after_seconds: Natural
    created_at: Natural
    state: Literal["on", "failing", "off"]
    waiting: Natural
    attempted_at: NotRequired[Natural]
    error: NotRequired[Annotated[str, Field(description="Why the last attempt failed, or why it is off.")]]


class NewSubscription(Subscription):
    secret: NotRequired[Annotated[str, Field(description="It signs `json` notices, and is shown only now.")]]
