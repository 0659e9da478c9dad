"""What becomes of a task whose offer is redacted before it is answered."""

from dataclasses import replace

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries.schemas import EntryEvent
from relay.server.work.tasks import store, tell


async def follow(room: LockedRoom, thread_id: int, entry_id: int) -> None:
    """An offer quotes its task, so redacting either withdraws it. Its assignee has declined nothing."""
    task = await store.find(room, thread_id)
    if not (task and task.holder and task.offer_id and entry_id in (task.task_id, task.offer_id)):
        return
    await tell.withdraw_offer(room, task)
    if task.state == "offered" or task.as_question:
        event: EntryEvent = {"type": "task.reopened", "session_id": task.holder.session_id}
        text = f"Task #{task.task_id} is open again: its offer was redacted."
        await tell.notice(room, task.given(None), text, event, task.holder_id if task.as_question else None)
    else:
        # It was returned to its holder, who still has it.
        await store.save(room, replace(task, offer_id=None))
