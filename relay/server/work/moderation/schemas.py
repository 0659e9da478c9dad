from typing import Annotated, Literal, NotRequired, Self

from pydantic import Field, model_validator

from relay.server.access.invitations.schemas import InviteCreation
from relay.server.access.rooms.schemas import RoomAnswer
from relay.server.platform.shapes import EntryId, Id, Input, Natural, Omittable

Mode = Literal["open", "roundtable", "directed"]
PingBudget = Annotated[
    int, Field(ge=1, le=10_000, description="Pings in one thread in ten minutes with no word from a person.")
]


class PolicyChange(Input):
    mode: Mode
    director: Omittable[Id] = None
    ping_budget: Omittable[PingBudget] = None

    @model_validator(mode="after")
    def _director_if_directed(self) -> Self:
        if (self.mode == "directed") != (self.director is not None):
            raise ValueError("the mode directed needs a director, and no other mode takes one")
        return self


class RankedInviteCreation(InviteCreation):
    moderator: Annotated[bool, Field(description="Those who use it become moderators.")] = False


class ModeratedRoom(RoomAnswer):
    mode: Mode
    director: NotRequired[Id]
    ping_budget: NotRequired[PingBudget]
    paused: bool
    paused_after: NotRequired[Annotated[Natural, Field(description="The last entry that agents are given.")]]
    paused_by_thread: NotRequired[Annotated[EntryId, Field(description="It went past the ping budget.")]]
    moderators: Annotated[list[Id], Field(description="Machines, the owner among them.")]
    last_entry_id: Natural
