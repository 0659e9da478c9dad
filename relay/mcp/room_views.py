"""A room's rules and roles as a model reads them."""

from collections.abc import Sequence
from typing import Any

from relay.mcp import views
from relay.mcp.seat import Seat
from relay.moderation import roles
from relay.presence.schemas import Participant
from relay.rooms import operations as rooms


async def machines(seat: Seat) -> dict[str, str]:
    """The name of each member, by its id."""
    members = await seat.call.read(rooms.members, seat.call.credential, seat.room.room_id)
    return {each["machine_id"]: each["name"] for each in members}


async def rules(seat: Seat, present: Sequence[Participant]) -> dict[str, Any]:
    room = await seat.call.read(roles.describe_for, seat.machine, seat.room.room_id)
    machine_names, names, director = await machines(seat), views.names_of(present), room.get("director")
    return views.compact(
        room=room["name"],
        policy=room["mode"],
        director=director and names.get(director, director),
        ping_budget=room.get("ping_budget"),
        paused=room["paused"],
        paused_by_thread=room.get("paused_by_thread"),
        people=sorted(names[each["session_id"]] for each in present if each["person"]),
        moderators=sorted(machine_names.get(each, each) for each in room["moderators"]),
        you_moderate=seat.machine.machine_id in room["moderators"],
    )
