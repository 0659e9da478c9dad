"""The parts of `relay status` that say what waits, and what has happened."""

import shlex
from collections.abc import Sequence
from datetime import datetime

from relay.cli.output import counted, moment
from relay.client.shapes import CatchUp, Need

_SHOWN = 20


def _need(need: Need, several: bool) -> list[str]:
    if need.kind == "question":
        what, words = f"a question from {need.author_display_name}", f'reply {need.entry_id} "…"'
    elif need.kind == "paused":
        what, words = "the room paused itself", "resume"
    else:
        what = f"an approval, asked by {need.author_display_name}"
        words = f"approve {need.round_id or f'{need.council_id} --request {need.entry_id}'}"
    whose = f", for {need.name} in {need.room_name}" if several else ""
    acting = f" --room {need.room_id} --as {shlex.quote(need.name)}" if several else ""
    return [f"  #{need.entry_id} {what}{whose}: {need.summary[:100]}", f"      relay {words}{acting}"]


def describe_rest(count: int) -> list[str]:
    verb = "is" if count == 1 else "are"
    return [f"  There {verb} {count} more. `relay status --json` lists them."] * (count > 0)


def describe_needs(needs: Sequence[Need], *, several: bool, is_whole: bool = True) -> list[str]:
    """`several` is whether this machine has more than one name, and `is_whole` whether all answered."""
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
