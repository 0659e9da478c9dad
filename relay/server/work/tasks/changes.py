"""Adding a task and changing one: the entry, the row and the pings, in one transaction."""

from collections.abc import Sequence
from dataclasses import replace

from relay.server.messages.entries import deliveries, rules
from relay.server.messages.entries.events import Marked
from relay.server.messages.entries.rules import Placement
from relay.server.messages.entries.schemas import Entry, EntryEvent
from relay.server.messages.entries.store import Draft, append, mark_answered, sessions_of
from relay.server.messages.entries.text import quoted_title
from relay.server.platform.db import disk
from relay.server.platform.db.sql import Sql
from relay.server.work.tasks import dependencies, prose, store, tell
from relay.server.work.tasks.rules import Holder, Stage
from relay.server.work.tasks.schemas import TaskAction

_OFFER_STATE = Sql("""
    SELECT state FROM deliveries
    WHERE room_id = :room_id AND entry_id = :entry_id AND session_id = :session_id
""")


def actor(draft: Draft) -> Holder:
    return Holder(draft.author.session_id, draft.author.machine_id, draft.author.title)


def event_of(action: TaskAction, before: Stage, after: Stage) -> EntryEvent:
    holder_id = after.holder_id or before.holder_id
    event: EntryEvent = {"type": prose.EVENTS[action]}
    return {**event, "session_id": holder_id} if holder_id else event


async def check_may_address(draft: Draft, assignee: Holder | None) -> None:
    """A directed room's policy holds for work as for any ping."""
    if assignee and assignee.session_id != draft.author.session_id:
        post = replace(draft.post, ping=[assignee.session_id])
        rules.address(post, draft.author.session_id, await sessions_of(draft.room), draft.policy)


async def add(
    draft: Draft, text: Marked, assignee: Holder | None, after: Sequence[int], *, by_person: bool
) -> Entry:
    room, author_id = draft.room, draft.author.session_id
    await check_may_address(draft, assignee)
    task = await dependencies.wait_for(room, Stage(0, "open", author_id).given(assignee), after)
    asked = [] if task.waits_for else await tell.pings(room, [task.holder_id], author_id)
    event: EntryEvent = {"type": "task.added", "by_person": by_person}
    if assignee:
        event["session_id"] = assignee.session_id
    post = replace(draft.post, reply_required=bool(asked)).worded(text + prose.directions(task), event)
    placement = Placement(None, asked) if assignee or task.waits_for else draft.placement
    entry = await append(replace(draft, post=post, placement=placement))
    task = replace(task, task_id=entry["entry_id"], offer_id=entry["entry_id"] if asked else None)
    await store.create(room, task, by_person=by_person, has_claims=bool(text.find("claim")))
    return entry


def _admitted(draft: Draft, before: Stage, after: Stage) -> Draft:
    """No quota refuses a step toward the end. A step back is held to it, so the steps are bounded."""
    order = ["open", "offered", "working", "blocked", "review", "done", "cancelled"]
    if before.holder == after.holder and order.index(after.state) <= order.index(before.state):
        return draft
    if before.holder != after.holder and after.concern is None:
        return draft
    return replace(draft, limits=draft.limits._replace(max_bytes=None, disk_use=disk.Use.ESSENTIALS))


async def addressed(draft: Draft, before: Stage, after: Stage) -> Draft:
    """With a ping for each whom the change concerns, beside any that it has."""
    room, placement = draft.room, draft.placement
    told = [before.holder_id, *(await tell.who_decides(room, after) if after.concern else ())]
    # A moderator has ended or moved another's task.
    if draft.author.session_id not in (before.holder_id, after.holder_id):
        told.append(after.requester_id)
    pinged = {each.session_id: each for each in placement.deliveries}
    pinged |= {each.session_id: each for each in await tell.pings(room, told, draft.author.session_id)}
    placement = replace(placement, thread_id=after.task_id, deliveries=sorted(pinged.values()))
    return _admitted(replace(draft, placement=placement), before, after)


async def record(draft: Draft, before: Stage, after: Stage) -> Entry:
    """Append an entry that is worded and addressed, and do all that follows from the change."""
    room, author_id = draft.room, draft.author.session_id
    entry = await append(draft)
    entry_id, offer_id = entry["entry_id"], before.offer_id
    keeps_owing = after.as_question and after.state == "working"
    if offer_id and not keeps_owing:
        offer = {"entry_id": offer_id, "session_id": before.holder_id}
        if author_id != before.holder_id or after.state in ("done", "cancelled"):
            await tell.withdraw_offer(room, before)
        elif await _OFFER_STATE.value(room.db, room_id=room.room_id, **offer) == "replied":
            pass
        elif after.holder:
            await mark_answered(room, offer_id, author_id, entry_id)
        else:
            await deliveries.decline(room, offer_id, author_id, entry_id)
        after = replace(after, offer_id=None)
    await store.save(room, after, entry_id)
    if after.state == "done":
        await dependencies.release(room, after.task_id)
    elif after.state == "cancelled":
        await dependencies.strand(room, after.task_id)
    return entry


async def make(
    draft: Draft, action: TaskAction, before: Stage, after: Stage, said: str, *, by_person: bool
) -> None:
    """For a change that `rules.change` has allowed, and that the relay words."""
    room, text, event = draft.room, prose.changed(action, after, said), event_of(action, before, after)
    draft = replace(draft, placement=Placement(after.task_id))
    if action == "return":
        await tell.withdraw_offer(room, before)
        if after.holder_id in await sessions_of(room):
            await tell.give(draft, after, text, {**event, "by_person": by_person})
            return
        after = after.given(None, "gone")
    is_taken_away = action == "cancel" or (action == "assign" and after.holder_id != before.holder_id)
    is_begun = before.state in ("working", "blocked")
    if is_taken_away and is_begun and before.holder and before.holder_id != draft.author.session_id:
        text += f"\n\n{quoted_title(before.holder.title)} is to stop work on it."
    draft = replace(draft, post=draft.post.worded(text, event))
    await record(await addressed(draft, before, after), before, after)
    if action == "assign" and after.holder and not after.waits_for:
        await tell.offer(room, after)
