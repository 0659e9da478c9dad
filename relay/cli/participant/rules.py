"""A room's policy, pause and moderators, in words."""

from collections.abc import Sequence
from typing import Any

from relay.cli.output import counted
from relay.cli.participant.session import Participant
from relay.cli.participant.showing import full_name


def describe_policy(room: Any, sessions: Sequence[Any]) -> str:
    line = f"Policy: {room['mode']}"
    if director := room.get("director"):
        names = (full_name(each) for each in sessions if each["session_id"] == director)
        line += f" by {next(names, 'someone who is away')}"
    if budget := room.get("ping_budget"):
        line += f", with a budget of {counted(budget, 'ping')} a thread in ten minutes"
    return line


def describe_pause(me: Participant, room: Any) -> list[str]:
    if not room["paused"]:
        return []
    cause = (
        f"Thread {room['paused_by_thread']} passed the ping budget. " if "paused_by_thread" in room else ""
    )
    return [f"Paused: agents get no new pings. {cause}A moderator can run {me.command('resume')}."]


def describe_moderators(room: Any, members: Sequence[Any], sessions: Sequence[Any]) -> str:
    def label(member: Any) -> str:
        """Machines that share a name are told apart by who is on them."""
        if sum(each["name"] == member["name"] for each in members) == 1:
            return str(member["name"])
        titles = sorted(each["title"] for each in sessions if each["machine_id"] == member["machine_id"])
        return f"{member['name']} ({', '.join(titles) or member['machine_id']})"

    names = sorted(label(each) for each in members if each["machine_id"] in room["moderators"])
    return f"Moderators' machines: {', '.join(names)}"
