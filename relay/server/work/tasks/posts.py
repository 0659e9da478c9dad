"""What an ordinary post in a task's thread does to the task. Its text is stored as it was written."""

from dataclasses import replace
from typing import NamedTuple

from relay.server.messages.entries.events import Marked, mark
from relay.server.messages.entries.schemas import Entry, EntryEvent
from relay.server.messages.entries.store import Draft, announce, append
from relay.server.work.tasks import changes, keywords, rules, store
from relay.server.work.tasks.keywords import Said
from relay.server.work.tasks.rules import Stage
from relay.server.work.tasks.schemas import Keyword
from relay.shared.errors import Code, Refusal


class Step(NamedTuple):
    before: Stage
    after: Stage | None = None
    action: Keyword | None = None
    # Why its words do nothing. It is stored even so: it may be owed, and a gateway's agent sees no error.
    void: str | None = None


def _marked(draft: Draft, start: int, event: EntryEvent) -> Draft:
    content = draft.post.content
    reason = content[start:].lstrip()
    text = Marked(content[: len(content) - len(reason)]) + (mark("reason", reason) if reason else "")
    return replace(draft, post=draft.post.worded(text, event))


async def place(draft: Draft) -> tuple[Draft, Step | None]:
    """It writes nothing."""
    placement = draft.placement
    may_matter = not draft.post.wake and (placement.owed or keywords.ANY.search(draft.post.content))
    task = await store.find(draft.room, placement.thread_id) if placement.thread_id and may_matter else None
    if task is None:
        return draft, None
    # A preview is given only a text's beginning, and a gateway has none.
    said = keywords.read(draft.post.content, any_line=not draft.by_standing)
    answers_offer = placement.answers is not None and placement.answers.entry_id == task.offer_id
    # Its holder will say no more, so a keyword that did nothing would leave the task at work for ever.
    is_report = said and said.action != "take" and said.task_id in (None, task.task_id)
    if answers_offer and task.as_question and not is_report:
        said = Said("finish", 0)
    void = None
    if said:
        try:
            if said.task_id not in (None, task.task_id):
                raise Refusal(Code.CONFLICT, f"This thread is task #{task.task_id}, not #{said.task_id}.")
            after = rules.change(task, said.action, changes.actor(draft))
        except Refusal as refusal:
            void = refusal.message
        else:
            draft = _marked(draft, said.start, changes.event_of(said.action, task, after))
            return await changes.addressed(draft, task, after), Step(task, after, said.action)
    if answers_offer and task.state == "offered":
        after = task.to("offered", "replied")
        draft = _marked(draft, 0, {"type": "task.answered", "session_id": draft.author.session_id})
        return await changes.addressed(draft, task, after), Step(task, after, void=void)
    return draft, Step(task, void=void) if void else None


async def carry_out(draft: Draft, step: Step) -> Entry:
    entry = await (changes.record(draft, step.before, step.after) if step.after else append(draft))
    if step.void:
        event: EntryEvent = {"type": "task.refused", "entry_id": entry["entry_id"]}
        text = f"#{entry['entry_id']} was posted, but its keyword did nothing. {step.void}"
        await announce(draft.room, text, event, thread_id=entry["thread_id"], to=[draft.author.session_id])
    return entry
