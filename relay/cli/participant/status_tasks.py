"""The part of `relay status` that says how tasks stand."""

from collections.abc import Sequence
from typing import NamedTuple

from relay.cli.participant.actor import command
from relay.cli.participant.printer import first
from relay.cli.participant.task_text import Advice, next_step, task_line
from relay.client import Participant, Task

_READ = 100
_SHOWN = 15


class Board(NamedTuple):
    held: list[Task]
    others: list[Task]
    has_more: bool


def board_of(me: Participant) -> Board:
    """What you hold is there however long the board is. Of the others, those that you asked for are first."""
    found, has_more = first(me.tasks.list(), _READ)
    own = first(me.tasks.list(mine=True), _READ)[0] if has_more else found
    others = [each for each in found if each.holder_session_id != me.session_id]
    others.sort(key=lambda each: each.requester_session_id != me.session_id)
    return Board([each for each in own if each.holder_session_id == me.session_id], others, has_more)


def _held(me: Participant, tasks: Sequence[Task]) -> list[str]:
    advice, lines = Advice(me), []
    for task in tasks:
        # An offer's commands are among the needs.
        steps = next_step(me, task) if task.state != "offered" else []
        lines += [f"  {task_line(task)}", *(f"      {each}" for each in (*advice.on(task), *steps))]
    return lines


def describe_board(me: Participant, board: Board) -> list[str]:
    lines = ["Your tasks:", *_held(me, board.held[:_SHOWN])] if board.held else []
    if board.others:
        lines.append("Other tasks:" if board.held else "Tasks:")
        lines += [f"  {task_line(each)}" for each in board.others[:_SHOWN]]
    if board.has_more or max(len(board.held), len(board.others)) > _SHOWN:
        lines.append(f"  There are more. {command(me, 'tasks')} lists them.")
    return [*lines, ""] if lines else []
