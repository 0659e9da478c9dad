"""What a task's entries and its status say. No I/O."""

from collections.abc import Sequence

from relay.server.messages.entries.events import Marked, join, mark
from relay.server.messages.entries.schemas import EventType
from relay.server.messages.entries.text import quoted_title, title_from
from relay.server.work.tasks.rules import Stage, numbers
from relay.server.work.tasks.schemas import Concern, TaskAction, TaskState

EVENTS: dict[TaskAction, EventType] = {
    "take": "task.taken",
    "block": "task.blocked",
    "finish": "task.finished",
    "drop": "task.dropped",
    "accept": "task.accepted",
    "return": "task.returned",
    "assign": "task.assigned",
    "cancel": "task.cancelled",
}
_DID: dict[TaskAction, str] = {
    "take": "Took",
    "block": "Blocked on",
    "finish": "Finished",
    "drop": "Dropped",
    "accept": "Accepted",
    "return": "Returned",
    "assign": "Reassigned",
    "cancel": "Cancelled",
}
CONCERNS: dict[Concern, str] = {
    "blocked": "blocked",
    "review": "ready for review",
    "declined": "open again: it was declined",
    "dropped": "open again: it was dropped",
    "gone": "open again: its holder left",
    "away": "stalled: its holder has been away for ten minutes",
    "unanswered": "not taken: the offer has had no answer for ten minutes",
    "replied": "not taken: the offer was only replied to",
    "stranded": "stuck: a task that it waits for was cancelled",
}
_REPORT = (
    "begin a message in this thread with `FINISH: your result`, `BLOCK: what you need` or `DROP: why not`."
)
_TO_TAKE = f"To take it, reply `TAKE`. Then, or at once, {_REPORT} No other words change the task."


def status(state: TaskState, concern: Concern | None, waits_for: Sequence[int]) -> str:
    if concern:
        return CONCERNS[concern]
    return f"waits for {numbers(waits_for)}" if waits_for else state


def note(said: Marked) -> str:
    return title_from(said.part("reason") or "")


def directions(task: Stage) -> Marked:
    """A gateway's agent has no commands for tasks, so this is where it learns the words."""
    if task.state == "working":
        return mark("directions", f"\n\nThe task is yours again. When you can, {_REPORT}")
    whose = f"for {quoted_title(task.holder.title)}" if task.holder else "for anybody"
    how = f"It waits for {numbers(task.waits_for)}." if task.waits_for else _TO_TAKE
    return mark("directions", f"\n\nThis is a task {whose}. {how}")


def described(content: str, done_when: str | None, files: Sequence[str]) -> Marked:
    text = Marked(content.rstrip() + "\n" * bool(done_when or files))
    if done_when:
        text += "\nDone when: " + mark("done_when", done_when)
    return text + join((", " if at else "\nFiles: ") + mark("claim", each) for at, each in enumerate(files))


def changed(action: TaskAction, task: Stage, said: str) -> Marked:
    text = Marked(f"{_DID[action]} task #{task.task_id}")
    if action == "assign":
        text += f" to {quoted_title(task.holder.title) if task.holder else 'anybody'}"
        text += f", after {numbers(task.waits_for)}" if task.waits_for else ""
    # A result may begin with a heading or a fence, which needs a line of its own.
    return text + (":\n\n" if "\n" in said.strip() else ": ") + mark("reason", said) if said else text + "."
