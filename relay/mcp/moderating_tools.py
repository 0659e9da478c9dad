"""The moderators' tool."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from relay import naming
from relay.db.sql import Db
from relay.errors import Code, CommandError
from relay.machines.operations import Caller
from relay.mcp import addressing, choosing, room_views
from relay.mcp.seat import Seat
from relay.mcp.tools import InRoom, Result, Toolbox, check_action
from relay.moderation import pausing, policy, roles
from relay.moderation.schemas import Mode, PolicyChange
from relay.rooms import operations as rooms
from relay.shapes import Natural, Omittable, Text, parse

tool = Toolbox()

_NEEDS = {"policy": ["mode"], "ping_budget": ["pings"], "person": ["name"], "moderator": ["machine"]}
_MAY_TAKE = {"policy": ["director"], "person": ["remove"], "moderator": ["remove"]}


class Moderate(InRoom):
    action: Literal["policy", "ping_budget", "pause", "resume", "person", "moderator"]
    mode: Omittable[Mode] = None
    director: Annotated[Omittable[Text], Field(description="For the mode directed: a member's name.")] = None
    pings: Annotated[Omittable[Natural], Field(description="For ping_budget. 0 removes the budget.")] = None
    name: Annotated[Omittable[Text], Field(description="For person: a name, machine/name or id.")] = None
    machine: Annotated[
        Omittable[Text], Field(description="For moderator: a machine, or one of its sessions.")
    ] = None
    remove: Annotated[bool, Field(description="For person and moderator: take the role away.")] = False

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        check_action(self, self.action, _NEEDS, _MAY_TAKE)
        return self


async def _amend_policy(db: Db, caller: Caller, room_id: str, changes: dict[str, Any]) -> None:
    """A change replaces the whole policy, so the part that is to stay is read under the same lock."""
    await rooms.lock_as_moderator(db, caller, room_id)
    fields = dict(await roles.describe(db, room_id)) | changes
    wanted = {name: fields[name] for name in PolicyChange.model_fields if fields.get(name)}
    await policy.change(db, caller, room_id, parse(PolicyChange, wanted, "argument"))


@tool()
async def moderate(seat: Seat, arguments: Moderate) -> Result:
    """For moderators, when their user asks. `policy` sets `mode`: a post that addresses nobody pings nobody
    (open), every agent (roundtable) or the `director`, whom alone members may address besides people
    (directed). `ping_budget` pauses the room when a thread passes `pings` in ten minutes with no word from a
    person. `pause` holds back agents' pings until `resume`. `person` marks `name` as a person. `moderator`
    lets `machine` moderate (owner only).
    """
    if arguments.mode is not None:
        director = arguments.director and addressing.one(arguments.director, await seat.present())
        await seat.write_as_machine(_amend_policy, {"mode": arguments.mode, "director": director})
    elif arguments.pings is not None:
        await seat.write_as_machine(_amend_policy, {"ping_budget": arguments.pings})
    elif arguments.name is not None:
        session_id = addressing.one(arguments.name, await seat.present())
        await seat.write_as_machine(roles.set_person, session_id, not arguments.remove)
    elif arguments.machine is not None:
        try:
            machine_id = naming.machine(
                arguments.machine, await room_views.machines(seat), await seat.present()
            )
        except CommandError as error:
            raise choosing.Unclear(Code.INVALID_REQUEST, str(error)) from None
        await seat.write_as_machine(roles.set_moderator, machine_id, not arguments.remove)
    else:
        await seat.write_as_machine(pausing.pause if arguments.action == "pause" else pausing.resume)
    return await room_views.rules(seat, await seat.present())
