"""Telling an asker that no answer will come, and why."""

from collections.abc import Sequence
from dataclasses import replace

from relay.server.access.presence import standing
from relay.server.access.rooms.access import lock_as_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import deliveries, events, quotations, rules, text
from relay.server.messages.entries.quotations import Span
from relay.server.messages.entries.schemas import Entry, EntryEvent
from relay.server.messages.entries.store import Draft, Limits, append
from relay.server.participants import names, presence, read_marker, unread
from relay.server.participants.action_context import Turn, begin
from relay.server.participants.schemas import Decline, Farewell, Reading, UnreadQuery, Words
from relay.server.platform.db import disk
from relay.server.platform.db.sql import Db
from relay.server.platform.jobs import queue
from relay.server.work.rounds import close, reports
from relay.server.work.rounds.rules import pings_convener, step_part
from relay.server.work.tasks import changes as task_changes
from relay.server.work.tasks import rules as task_rules
from relay.server.work.tasks import store as tasks
from relay.shared.errors import Code, Refusal
from relay.shared.usage import Failure


async def decline(db: Db, credential: bytes, room_id: str, session_id: str, request: Decline) -> Entry:
    if not (request.content or request.failure):
        raise Refusal(Code.INVALID_REQUEST, "Say why you decline, or name a failure.")
    turn = await begin(db, credential, room_id, session_id, "decline", request)
    if stored := await turn.stored_before():
        return await turn.entry(stored)
    question = await turn.target(request.entry_id)
    if not unread.owes_reply(session_id, question):
        raise Refusal(Code.CONFLICT, f"You owe no reply to #{request.entry_id}, so you cannot decline it.")
    entry = await _decline(turn, question, request.failure)
    await reports.record(turn.room, question["entry_id"], entry, request, request.failure)
    return entry


async def leave(db: Db, credential: bytes, room_id: str, session_id: str, farewell: Farewell) -> None:
    """Decline the oldest 50 questions that are owed, while time lasts, and end the participant."""
    room = await lock_as_member(db, credential, room_id, to_store=True)
    text.check_text("reason", farewell.reason, text.CONTENT_BYTES)
    own = [each for each in await names.of_machine(db, credential, room_id) if each.session_id == session_id]
    if own:
        if not own[0].fresh:
            await standing.renew(room, session_id)
        query = UnreadQuery.model_construct(scope="addressed", limit=1, pause="ignore")
        turn = Turn(room, credential, session_id, "decline", Words(content=farewell.reason))
        declines = []
        for entry_id in (await unread.fetch(db, credential, room_id, session_id, query))["owed"]:
            if not await queue.has_time(db):
                break
            declines.append(await _decline(turn, await turn.entry(entry_id)))
        await _note_as_copies(room, declines)
    await presence.end_standing(db, credential, room_id, session_id)


async def _note_as_copies(room: LockedRoom, declines: Sequence[Entry]) -> None:
    """So that redacting any takes the reason from all."""
    for entry in declines:
        if reason := (await events.text_of(room, entry["entry_id"])).find("reason"):
            span = Span(quotations.shared_by(declines), reason["start"], reason["end"] - reason["start"])
            await quotations.record(room, entry, [span])


async def _decline(turn: Turn, question: Entry, failure: Failure | None = None) -> Entry:
    """The reason is no answer, so it is never sealed. Like an owed reply, no quota or policy refuses it."""
    room, entry_id, thread_id = turn.room, question["entry_id"], question["thread_id"]
    reason = reports.in_words(failure, turn.words.content)
    draft = await turn.draft(kind="coordination", reply_to=entry_id, content=reason)
    if not isinstance(draft, Draft):
        return draft
    event: EntryEvent = {"type": "question.declined", "entry_id": entry_id, "session_id": turn.session_id}
    if failure:
        event["failure"] = failure
    post = replace(draft.post, reply_to=None, fingerprint=turn.fingerprint).worded(
        f"No answer to #{entry_id}: " + events.mark("reason", draft.post.content), event
    )
    round = await turn.round(thread_id) if draft.has_rounds else None
    post = replace(post, in_step=step_part(round, "answer") if round and entry_id == thread_id else None)
    asker = question["author_session_id"]
    to_asker = rules.patient_delivery(asker, await turn.only_session(asker))
    told = [] if round and entry_id == thread_id and not pings_convener(round) else [to_asker]
    limits = Limits(disk_use=disk.Use.ESSENTIALS)
    draft = replace(draft, post=post, placement=rules.Placement(thread_id, told), limits=limits)
    task = await tasks.find(room, thread_id) if draft.has_tasks else None
    if task and task.offer_id == entry_id:
        after = task_rules.change(task, "drop", task_changes.actor(draft))
        entry = await task_changes.record(await task_changes.addressed(draft, task, after), task, after)
    else:
        entry = await append(draft)
        await deliveries.decline(room, entry_id, turn.session_id, entry["entry_id"])
    await read_marker.acknowledge(
        room.db, turn.credential, room.room_id, turn.session_id, Reading(entry_ids=[entry_id])
    )
    if round:
        await close.after_answer(room, round)
    return entry
