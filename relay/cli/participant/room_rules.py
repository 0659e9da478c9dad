"""A room's policy, pause and moderators, in words."""

from collections.abc import Sequence

from relay.cli.output import counted
from relay.cli.participant.actor import command
from relay.client import Participant, Session
from relay.client.shapes import Member, Rules


def describe_policy(rules: Rules, sessions: Sequence[Session]) -> str:
    line = f"Policy: {rules.mode}"
    if rules.director:
        names = (each.display_name for each in sessions if each.session_id == rules.director)
        line += f" by {next(names, 'someone who is not here')}"
    if rules.ping_budget:
        line += f", with a budget of {counted(rules.ping_budget, 'ping')} a thread in ten minutes"
    return line


def describe_pause(me: Participant, rules: Rules) -> list[str]:
    if not rules.paused:
        return []
    cause = f"Thread {rules.paused_by_thread} passed the ping budget. " if rules.paused_by_thread else ""
    return [f"Paused: agents get no new pings. {cause}A moderator can run {command(me, 'resume')}."]


def describe_moderators(rules: Rules, members: Sequence[Member], sessions: Sequence[Session]) -> str:
    def label(member: Member) -> str:
        """Machines that share a name are told apart by who is on them."""
        if sum(each.name == member.name for each in members) == 1:
            return member.name
        titles = sorted(each.title for each in sessions if each.machine_id == member.machine_id)
        return f"{member.name} ({', '.join(titles) or member.machine_id})"

    names = sorted(label(each) for each in members if each.machine_id in rules.moderators)
    return f"Moderators' machines: {', '.join(names)}"
