"""Who may make which change to a task, and what it leads to. Values in, values out, no I/O."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from relay.server.messages.entries.text import quoted_title
from relay.server.work.tasks.schemas import Concern, TaskAction, TaskState
from relay.shared.errors import Code, Refusal

AT_WORK = ("offered", "working", "blocked")
ENDED = ("done", "cancelled")


class Holder(NamedTuple):
    session_id: str
    machine_id: str | None
    title: str


@dataclass(frozen=True, slots=True)
class Stage:
    """Where a task stands. `tables.py` says what each field is."""

    task_id: int
    state: TaskState
    requester_id: str
    holder: Holder | None = None
    after_ids: Sequence[int] = ()
    waits_for: Sequence[int] = ()
    offer_id: int | None = None
    as_question: bool = False
    concern: Concern | None = None
    concern_id: int | None = None

    @property
    def holder_id(self) -> str | None:
        return self.holder.session_id if self.holder else None

    def to(self, state: TaskState, concern: Concern | None = None) -> "Stage":
        return replace(self, state=state, concern=concern, concern_id=None)

    def given(self, holder: Holder | None, concern: Concern | None = None) -> "Stage":
        stage = self.to("offered" if holder else "open", concern)
        return replace(stage, holder=holder, offer_id=None, as_question=False)


def numbers(task_ids: Sequence[int]) -> str:
    return ", ".join(f"#{each}" for each in task_ids)


def change(
    task: Stage, action: TaskAction, by: Holder, *, moderates: bool = False, assignee: Holder | None = None
) -> Stage:
    """The task after the change, or a refusal that says why not."""
    name, holds = f"Task #{task.task_id}", task.holder_id == by.session_id
    if task.state in ENDED:
        raise Refusal(Code.CONFLICT, f"{name} is {task.state}. Add a new task for any more work.")
    if action in ("accept", "return", "assign", "cancel"):
        if not (moderates or by.session_id == task.requester_id):
            raise Refusal(Code.FORBIDDEN, f"Only its requester or a moderator can {action} {name.lower()}.")
        return _as_requester(task, action, by, assignee)
    if task.holder and not holds:
        held = f"{name} is {'offered to' if task.state == 'offered' else 'held by'} "
        held += quoted_title(task.holder.title)
        if action == "take":
            raise Refusal(Code.CONFLICT, f"{held}. Take another, or ask its requester to assign it to you.")
        raise Refusal(Code.FORBIDDEN, f"{held}. Only its holder can {action} it.")
    if not holds and action != "take":
        raise Refusal(Code.FORBIDDEN, f"{name} is open, and only its holder can {action} it. Take it first.")
    if task.state == "review":
        raise Refusal(Code.CONFLICT, f"{name} is in review. Wait for its requester to accept or return it.")
    if action == "drop":
        return task.given(None, "declined" if task.state == "offered" else "dropped")
    if task.concern == "stranded":
        stuck = f"{name} waits for a task that was cancelled. Ask its requester to assign it again."
        raise Refusal(Code.CONFLICT, stuck)
    if task.waits_for:
        raise Refusal(Code.CONFLICT, f"{name} cannot begin before {numbers(task.waits_for)} is done.")
    if action == "take":
        return replace(task.to("working"), holder=by)
    task = replace(task, as_question=False)
    return task.to("blocked", "blocked") if action == "block" else task.to("review", "review")


def allowed(task: Stage, by: Holder, *, moderates: bool) -> list[TaskAction]:
    """What `change` would not refuse, but for taking or blocking once more. The likeliest is first."""
    found: list[TaskAction] = []
    for action in ("accept", "return", "take", "finish", "block", "drop", "assign", "cancel"):
        with suppress(Refusal):
            if change(task, action, by, moderates=moderates).state != task.state or action == "assign":
                found.append(action)
    return found


def _as_requester(task: Stage, action: TaskAction, by: Holder, assignee: Holder | None) -> Stage:
    name = f"Task #{task.task_id}"
    if action == "cancel":
        return replace(task.to("cancelled"), waits_for=())
    if action == "assign":
        return task.given(assignee)
    if task.state != "review" and (action, task.state) != ("return", "blocked"):
        raise Refusal(Code.CONFLICT, f"{name} is {task.state}, so it has no result to {action} yet.")
    if action == "return":
        return task.to("working")
    if by.session_id == task.holder_id != task.requester_id:
        raise Refusal(Code.FORBIDDEN, "That result is your own. Its requester or a moderator must accept it.")
    return task.to("done")
