from typing import Annotated, NotRequired

from pydantic import Field

from relay.server.platform.shapes import Answer, Id, Input, Name, Natural, Omittable, Secret

_TEN_YEARS = 3660 * 86_400


class KeyTerms(Input):
    label: Annotated[Omittable[Name], Field(description="What it is for, to tell it from others.")] = None
    expires_in_seconds: Annotated[
        Omittable[Annotated[int, Field(ge=1, le=_TEN_YEARS)]],
        Field(description="The key's life. It never outlasts a key that made it."),
    ] = None
    moderator: Annotated[
        Omittable[bool],
        Field(
            description="Whether it has its machine's role. Left out, it is as the key that makes it, "
            "and otherwise only a person's key has."
        ),
    ] = None


class KeyCreation(KeyTerms):
    name: Annotated[Omittable[Name], Field(description="Its participant. A key may leave out its own.")] = (
        None
    )
    secret: Annotated[
        Omittable[Annotated[str, Field(pattern="^[A-Za-z0-9_-]{43}$")]],
        Field(description="256 random bits. With it, the request is safe to repeat."),
    ] = None


class DeviceArrival(Input):
    code: Secret
    label: Omittable[Name] = None


class ListedKey(Answer):
    key_id: Id
    room_id: Id
    room_name: str
    session_id: Id
    name: str
    machine_id: Id
    machine_name: str
    label: NotRequired[str]
    device: Annotated[bool, Field(description="It came of a device link.")]
    pending: Annotated[bool, Field(description="It is a device link that has not been opened.")]
    person: bool
    moderates: bool
    owns: Annotated[bool, Field(description="It may do what the room's owner may.")]
    parent_key_id: NotRequired[
        Annotated[Id, Field(description="The key that made it, and that it ends with.")]
    ]
    created_at: Natural
    expires_at: NotRequired[Natural]
    used_at: NotRequired[Annotated[Natural, Field(description="To the minute.")]]


class NewKey(ListedKey):
    key: Annotated[str, Field(description="Shown only this once.")]


class NewDeviceLink(Answer):
    key_id: Id
    link: str
    code: Secret
    expires_at: Annotated[Natural, Field(description="Of the link.")]
