"""A task as text, and the commands that move it on."""

from functools import cached_property
from typing import Any

from relay.agents.current_window import task_reader
from relay.cli.participant.actor import command
from relay.client import Message, Participant, Task
from relay.shared.task_standing import Reader, gives_work, standing, standing_of_entry

_ASSIGN_OR_CANCEL = ("assign {} NAME", "cancel {}")
_FOR_REQUESTER = {
    "review": ("accept {}", 'return {} "…"'),
    "blocked": ('return {} "…"', *_ASSIGN_OR_CANCEL),
}
_FOR_HOLDER = {
    "offered": ("take {}", 'drop {} "…"'),
    "working": ('finish {} "…"', 'block {} "…"', 'drop {} "…"'),
    "blocked": ("take {}", 'drop {} "…"'),
}


def for_requester(task_id: int, concern: str | None) -> list[str]:
    """The commands that deal with a concern."""
    return [f"task {each.format(task_id)}" for each in _FOR_REQUESTER.get(concern or "", _ASSIGN_OR_CANCEL)]


def for_holder(task_id: int, state: str) -> list[str]:
    return [f"task {each.format(task_id)}" for each in _FOR_HOLDER.get(state, ())]


def next_step(me: Participant, task: Task) -> list[str]:
    words = []
    if task.holder_session_id == me.session_id and task.ready:
        words = for_holder(task.task_id, task.state)
    if not words and task.concern and task.requester_session_id == me.session_id:
        words = for_requester(task.task_id, task.concern)
    return [f"Next: {' or '.join(command(me, each) for each in words)}."] if words else []


def task_line(task: Task) -> str:
    """The title comes last, so that it cannot pass for the rest."""
    holder = f"{task.holder_display_name}, " if task.holder else ""
    return f"#{task.task_id} [{task.status}] ({holder}from {task.requester_display_name}) {task.title}"


class Advice:
    """Whether the agent that runs this command may act on a task. A person is told nothing."""

    def __init__(self, me: Participant) -> None:
        self._me = me

    def on(self, given: Task | Message) -> list[str]:
        if isinstance(given, Task):
            is_over = given.state in ("done", "cancelled")
            return [standing(given.json, self._reader)] if not is_over and self._reader else []
        said = gives_work(given.json) and self._reader and standing_of_entry(given.json, self._reader)
        return [said] if said else []

    def json(self, given: Task | Message) -> dict[str, Any]:
        said = self.on(given)
        return {**given.json, "standing": said[0]} if said else dict(given.json)

    @cached_property
    def _reader(self) -> Reader | None:
        return task_reader(self._me)
