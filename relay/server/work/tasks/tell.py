"""The entries that give a task to its holder, and those in which the relay tells of one."""

from collections.abc import Iterable
from dataclasses import replace

from relay.server.access.presence.roster import moderators_to_tell
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import deliveries, events, quotations, rules
from relay.server.messages.entries.events import Marked, mark
from relay.server.messages.entries.rules import Delivery, Placement, Post
from relay.server.messages.entries.schemas import Entry, EntryEvent
from relay.server.messages.entries.store import Author, Draft, announce, append, sessions_of
from relay.server.platform.db.sql import Sql
from relay.server.work.tasks import prose, store
from relay.server.work.tasks.rules import Stage

_REQUESTER = Sql(f"""
    SELECT requester_id, author_machine_id, author_title, requester_person FROM tasks, LATERAL (
        SELECT author_machine_id, author_title FROM entries WHERE room_id = :room_id AND entry_id = :task_id
    ) entry WHERE {store.ONE}
""")


async def who_decides(room: LockedRoom, task: Stage) -> list[str]:
    """Its requester. While that is gone or has lapsed, the moderators too."""
    session = (await sessions_of(room)).get(task.requester_id)
    standing_in = [] if session and session.live else await moderators_to_tell(room.db, room.room_id)
    return [task.requester_id] * bool(session) + standing_in


async def pings(room: LockedRoom, session_ids: Iterable[str | None], but: str) -> list[Delivery]:
    sessions = await sessions_of(room)
    wanted = sorted({each for each in session_ids if each and each != but and each in sessions})
    return [rules.patient_delivery(each, sessions) for each in wanted]


async def withdraw_offer(room: LockedRoom, task: Stage) -> None:
    if task.offer_id and task.holder_id:
        await deliveries.interrupt(room, task.offer_id, [task.holder_id])


async def give(draft: Draft, task: Stage, opening: Marked, event: EntryEvent) -> Entry:
    """Ask the holder, and quote the task, so that this entry alone is enough to work from."""
    room = draft.room
    first = await events.text_of(room, task.task_id)
    end = min((each["start"] for each in first.parts if each["role"] == "directions"), default=None)
    opening += "\n\n"
    quoted = first.text[:end]
    text = opening + mark("question", quoted) + prose.directions(task)
    to = await pings(room, [task.holder_id], draft.author.session_id)
    post = replace(draft.post, reply_required=bool(to)).worded(text, event)
    entry = await append(replace(draft, post=post, placement=Placement(task.task_id, to)))
    await quotations.record(room, entry, [quotations.Span(task.task_id, len(opening.text), len(quoted))])
    await store.save(room, replace(task, offer_id=entry["entry_id"] if to else None), entry["entry_id"])
    return entry


async def offer(room: LockedRoom, task: Stage) -> None:
    """It is in the requester's name: the words are theirs, and a question about them should reach them."""
    assert task.holder_id
    if task.holder_id == task.requester_id:
        await notice(room, task, f"Task #{task.task_id} is ready for you.", {"type": "task.ready"})
        return
    author = Author(*await _REQUESTER.one(room.db, room_id=room.room_id, task_id=task.task_id))
    event: EntryEvent = {"type": "task.offered", "session_id": task.holder_id, "by_person": author.person}
    draft = Draft(room, author, Post("coordination", ""), Placement(task.task_id))
    await give(draft, task, Marked(f"Task #{task.task_id} is ready for you."), event)


async def notice(
    room: LockedRoom,
    task: Stage,
    text: str,
    event: EntryEvent,
    also: str | None = None,
    *,
    changed: bool = True,
) -> None:
    """Save the task, and tell whoever decides on it."""
    to = {*await who_decides(room, task), *([also] if also else [])}
    entry = await announce(room, text, event, thread_id=task.task_id, to=list(to))
    await store.save(room, task, entry["entry_id"], changed=changed)
