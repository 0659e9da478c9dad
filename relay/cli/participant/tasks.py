"""`relay tasks`: the board."""

from typing import Annotated

import typer

from relay.cli.output import AsJson, print_json, say
from relay.cli.participant.actor import AsName, InRoom, chosen, command
from relay.cli.participant.options import Limit, entry_number
from relay.cli.participant.printer import Printer, first
from relay.cli.participant.task_text import Advice, next_step, task_line
from relay.client import Participant


def tasks(
    everything: Annotated[bool, typer.Option("--all", help="Also the done and the cancelled.")] = False,
    start: Annotated[
        int | None, typer.Option("--from", parser=entry_number, metavar="N", help="From task N.")
    ] = None,
    limit: Limit = 100,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """List the unfinished tasks, oldest first."""
    me = chosen(room, name)
    advice, after = Advice(me), (start or 1) - 1
    found, has_more = first(me.tasks.list(all=everything, after=after or None), limit)
    if as_json:
        print_json({"tasks": [advice.json(each) for each in found], "has_more": has_more})
        return
    for task in found:
        is_for_me = task.state == "open" or task.holder_session_id == me.session_id
        say(task_line(task), *([f"    {task.note}"] if task.note else []), *advice.on(task) * is_for_me)
    if has_more:
        say(f"There are more. Add --from {found[-1].task_id + 1}.")
    elif not found:
        adding = command(me, "task add TEXT")
        say(f"There is no {'task' if everything else 'unfinished task'}. Add one with {adding}.")


def show_task(me: Participant, task_id: int, as_json: bool) -> None:
    task, entries = me.tasks.with_thread(task_id)
    advice = Advice(me)
    if as_json:
        print_json(advice.json(task) | {"entries": [*map(advice.json, entries)]})
        return
    say(task_line(task), "")
    Printer(me).entries(entries)
    say(*next_step(me, task))
