"""The parts of `relay status` that say what waits, and what has happened."""

import shlex
from collections.abc import Sequence
from datetime import datetime

from relay.cli.output import counted, moment
from relay.cli.participant.task_text import for_holder, for_requester
from relay.client.shapes import CatchUp, Need, Task

_SHOWN = 20


def _need(need: Need, several: bool) -> list[str]:
    number = need.task_id or need.entry_id
    if need.kind == "task":
        what, commands = "a task", for_requester(number, need.concern)
    elif need.task_id:
        what = f"a task {'returned' if need.returned else 'offered'} by {need.author_display_name}"
        commands = for_holder(number, "working" if need.returned else "offered")
    elif need.kind == "question":
        what, commands = f"a question from {need.author_display_name}", [f'reply {number} "…"']
    elif need.kind == "paused":
        what, commands = "the room paused itself", ["resume"]
    else:
        what = f"an approval, asked by {need.author_display_name}"
        commands = [f"approve {need.round_id or f'{need.council_id} --request {number}'}"]
    whose = f", for {need.name} in {need.room_name}" if several else ""
    acting = f" --room {need.room_id} --as {shlex.quote(need.name)}" if several else ""
    summary = need.summary if need.kind == "task" else need.summary[:100]
    return [f"  #{number} {what}{whose}: {summary}", *(f"      relay {each}{acting}" for each in commands)]


def describe_rest(count: int) -> list[str]:
    verb = "is" if count == 1 else "are"
    return [f"  There {verb} {count} more. `relay status --json` lists them."] * (count > 0)


def describe_needs(
    needs: Sequence[Need], held: Sequence[Task] = (), *, several: bool, is_whole: bool = True
) -> list[str]:
    """`several` is whether this machine has more than one name, and `is_whole` whether all answered."""
    if not needs and any(each.state == "working" for each in held):
        return [f"Nothing needs you but your tasks{'' if is_whole else ', on the relays that answered'}."]
    if not needs:
        return ["Nothing needs you." if is_whole else "Nothing needs you on the relays that answered."]
    more = describe_rest(len(needs) - _SHOWN)
    return ["Needs you:", *(line for need in needs[:_SHOWN] for line in _need(need, several)), *more]


def describe_catch_up(found: CatchUp, since: datetime) -> list[str]:
    sections = {
        "Decisions": [f"#{each.entry_id} {each.title} | {each.summary}" for each in found.decisions],
        "Councils that ended": [
            f"#{each.thread_id} {each.title} ({'cancelled' if each.cancelled else each.outcome})"
            for each in found.councils
        ],
        "Rounds that ended": [f"#{each.thread_id} {each.title} ({each.outcome})" for each in found.rounds],
        "Busiest threads": [
            f"#{each.thread_id} {each.title} ({counted(each.new_entries, 'new entry', 'new entries')})"
            for each in found.threads
        ],
    }
    for name, items in zip(("decisions", "councils", "rounds"), sections.values(), strict=False):
        if name in found.more:
            items.append(f"There are more. `relay {name}` lists them.")
    lines = [
        line
        for heading, items in sections.items()
        if items
        for line in (f"  {heading}:", *(f"    {each}" for each in items))
    ]
    return [
        f"Since {moment(max(int(since.timestamp() * 1000), 1))}:",
        *(lines or ["  Nothing has happened."]),
    ]
