"""The moderators' tool."""

from typing import Literal, Self

from pydantic import model_validator

from relay.server.mcp import room_views, views
from relay.server.mcp.context import Context
from relay.server.mcp.results import Result, few
from relay.server.mcp.tools import InRoom, Toolbox, check_action, shaped
from relay.server.participants import redact as redaction
from relay.server.participants.moderate import amend_policy, appoint_moderator, mark_person
from relay.server.participants.schemas import Appointment, PolicyAmendment
from relay.server.platform.shapes import EntryId, Natural, Omittable, Text, parse
from relay.server.work.moderation import pause, quoted_entries
from relay.server.work.moderation.schemas import Mode

tool = Toolbox()
# For a key that does not moderate.
instead = Toolbox()

_NEEDS = {
    "policy": ["mode"],
    "ping_budget": ["pings"],
    "person": ["name"],
    "moderator": ["machine"],
    "redact": ["entry_id"],
}
_MAY_TAKE = {"policy": ["director"], "person": ["remove"], "moderator": ["remove"]}
_ONLY_QUOTED = (
    "It only quoted the entries in still_in. Their text stays in them and in briefs. "
    "Redact the one that holds it, if your user asks."
)


class Moderate(InRoom):
    action: Literal["policy", "ping_budget", "pause", "resume", "person", "moderator", "redact"]
    mode: Omittable[Mode] = None
    director: Omittable[Text] = None
    pings: Omittable[Natural] = None
    name: Omittable[Text] = None
    machine: Omittable[Text] = None
    entry_id: Omittable[EntryId] = None
    remove: bool = False

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        check_action(self, self.action, _NEEDS, _MAY_TAKE)
        return self


class Redact(InRoom):
    entry_id: EntryId


@instead("destroys")
async def redact(context: Context, arguments: Redact) -> Result:
    """Erase an entry of your own, only when your user asks."""
    await context.write_as_machine(redaction.redact, arguments.entry_id)
    quoted = await context.write_as_machine(quoted_entries.of_entry, arguments.entry_id)
    still_in = few([each["entry_id"] for each in quoted["entries"]])
    return views.compact(redacted=arguments.entry_id, still_in=still_in, note=still_in and _ONLY_QUOTED)


@tool("destroys")
async def moderate(context: Context, arguments: Moderate) -> Result:
    """Only when your user asks. policy: `mode` and `director`; ping_budget: `pings` (0 for
    none); person: `name`; moderator: `machine`. `remove` undoes a role. redact erases
    `entry_id`, and is also for your own.
    """
    if arguments.entry_id is not None:
        return await redact(context, Redact(entry_id=arguments.entry_id))
    if arguments.mode is not None:
        await context.write_as_machine(amend_policy, shaped(PolicyAmendment, arguments))
    elif arguments.pings is not None:
        budget = parse(PolicyAmendment, {"ping_budget": arguments.pings or None}, "argument")
        await context.write_as_machine(amend_policy, budget)
    elif arguments.name is not None:
        await context.write_as_machine(mark_person, shaped(Appointment, arguments))
    elif arguments.machine is not None:
        appointment = shaped(Appointment, arguments, name=arguments.machine)
        await context.write_as_machine(appoint_moderator, appointment)
    else:
        await context.write_as_machine(pause.pause if arguments.action == "pause" else pause.resume)
    return await room_views.rules(context, await context.present())
