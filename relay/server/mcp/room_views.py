"""A room's rules and roles as a model reads them."""

from collections.abc import Sequence
from typing import Any

from relay.server.access.key_credential import may_moderate
from relay.server.access.presence.schemas import Participant
from relay.server.access.rooms import operations as rooms
from relay.server.mcp import views
from relay.server.mcp.context import Context
from relay.server.mcp.results import excerpt, few
from relay.server.work.moderation import roles
from relay.server.work.pins.schemas import Pins

_PIN_BYTES = 300
_PINS_BYTES = 9000


async def machines(context: Context) -> dict[str, str]:
    """The name of each member, by its id."""
    members = await context.call.read(rooms.members, context.call.credential, context.room.room_id)
    return {each["machine_id"]: each["name"] for each in members}


async def rules(context: Context, present: Sequence[Participant]) -> dict[str, Any]:
    room = await context.call.read(roles.describe_for, context.machine, context.room.room_id)
    machine_names, names, director = await machines(context), views.names_of(present), room.get("director")
    return views.compact(
        room=room["name"],
        policy=room["mode"],
        director=director and names.get(director, director),
        ping_budget=room.get("ping_budget"),
        paused=room["paused"],
        paused_by_thread=room.get("paused_by_thread"),
        people=few(sorted(names[each["session_id"]] for each in present if each["person"])),
        moderators=few(sorted(machine_names.get(each, each) for each in room["moderators"])),
        you_moderate=may_moderate(context.call.credential)
        and context.machine.machine_id in room["moderators"],
    )


def of_pins(pins: Pins) -> list[Any]:
    shown = [
        views.compact(
            entry_id=each["entry_id"],
            author=each["author_display_name"],
            text=(start := excerpt(each["text"], _PIN_BYTES)),
            cut=each["is_cut"] or start != each["text"],
        )
        for each in pins["entries"]
    ]
    return few(shown, _PINS_BYTES)
