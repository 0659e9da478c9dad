"""The part of `relay status` that says how tasks stand."""

from collections.abc import Sequence

from relay.cli.participant.actor import command
from relay.cli.participant.task_text import Advice, next_step, task_line
from relay.client import Participant, Task
from relay.client.status import Status

_SHOWN = 15


def _held(me: Participant, tasks: Sequence[Task]) -> list[str]:
    advice, lines = Advice(me), []
    for task in tasks:
        # An offer's commands are among the needs.
        steps = next_step(me, task) if task.state != "offered" else []
        lines += [f"  {task_line(task)}", *(f"      {each}" for each in (*advice.on(task), *steps))]
    return lines


def describe_board(me: Participant, found: Status) -> list[str]:
    held, others = found.held_tasks, found.other_tasks
    lines = ["Your tasks:", *_held(me, held[:_SHOWN])] if held else []
    if others:
        lines.append("Other tasks:" if held else "Tasks:")
        lines += [f"  {task_line(each)}" for each in others[:_SHOWN]]
    if found.more_tasks or max(len(held), len(others)) > _SHOWN:
        lines.append(f"  There are more. {command(me, 'tasks')} lists them.")
    return [*lines, ""] if lines else []
