from typing import Annotated

from pydantic import Field

from relay.server.access.machines.schemas import MachineAnswer
from relay.server.access.rooms.schemas import RoomAnswer
from relay.server.platform.shapes import Answer, Id, Input, Name, Natural, Secret

Uses = Annotated[int, Field(ge=1, le=100)]


class InviteCreation(Input):
    invite_id: Id
    token: Secret
    expires_at: Natural
    max_uses: Uses = 1


class Invite(Answer):
    invite_id: Id
    room_id: Id
    expires_at: Natural
    max_uses: Uses
    uses: Natural
    revoked: bool


class InviteCreated(Answer):
    invite: Invite
    invite_url: str


class InviteToken(Input):
    invite_token: Secret


class InvitePreview(Answer):
    room_id: Id
    room_name: str
    moderator: Annotated[bool, Field(description="Whoever uses it now becomes a moderator.")]
    used_by_caller: bool
    takes_a_use: Annotated[bool, Field(description="False for a member to whom it would give nothing.")]


class Join(Input):
    request_id: Id
    invite_token: Secret
    machine_id: Id
    machine_name: Name


class Joined(Answer):
    machine: MachineAnswer
    room: RoomAnswer
