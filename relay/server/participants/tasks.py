"""Adding a task and changing one, by name, each in one transaction."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from relay.server.access.key_credential import key_of
from relay.server.messages.entries import text, validate
from relay.server.messages.entries.store import Draft
from relay.server.participants import read_marker
from relay.server.participants.action_context import Turn, begin
from relay.server.participants.directory import directory
from relay.server.participants.schemas import Reading, TypedName, WordsAndFiles
from relay.server.platform.db.sql import Db
from relay.server.platform.shapes import EntryId, Omittable, Prose
from relay.server.work.tasks import board, changes, dependencies, prose, rules, store
from relay.server.work.tasks.rules import Holder, Stage
from relay.server.work.tasks.schemas import Task, TaskAction
from relay.shared.errors import Code, Refusal

# An entry that returns a task holds both its text and the reason.
_TASK_BYTES = 40_000
_RETURN_BYTES = 20_000
_RESULT_BYTES = 65_000

After = Annotated[list[EntryId], Field(max_length=20, description="Tasks that must be done first.")]
Glob = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\u0000-\u001f\u007f]+$")]


class NewTask(WordsAndFiles):
    content: Annotated[Prose, Field(description="At most 40,000 UTF-8 bytes, with `done_when` and `files`.")]
    title: Annotated[Omittable[Prose], Field(description="Default: the first line.")] = None
    to: Annotated[Omittable[TypedName], Field(description="Default: anybody may take it.")] = None
    files: Annotated[list[Glob], Field(max_length=50, default_factory=list, description="What it claims.")]
    done_when: Omittable[Annotated[Prose, Field(max_length=2000)]] = None
    after: After = Field(default_factory=list)


class TaskChange(WordsAndFiles):
    action: TaskAction
    task_id: Annotated[
        Omittable[EntryId], Field(description="Only `take` does without: the oldest that is ready.")
    ] = None
    content: Annotated[
        Prose, Field(description="The result, or why. `block`, `finish`, `drop` and `return` need it.")
    ] = Field(default_factory=str)
    to: Annotated[Omittable[TypedName], Field(description="For `assign`.")] = None
    after: Annotated[Omittable[After], Field(description="For `assign`: what it waits for instead.")] = None
    as_question: Annotated[
        bool, Field(description="For `take`: the offer stays owed, and your reply to it is the result.")
    ] = False

    @model_validator(mode="after")
    def _suits_its_action(self) -> Self:
        action = self.action
        if self.task_id is None and action != "take":
            raise ValueError(f"{action} needs the task's number, as task_id")
        if action in ("block", "finish", "drop", "return") and not self.content.strip():
            raise ValueError(f"{action} needs {'the result' if action == 'finish' else 'a reason'}")
        if (action == "assign") != (self.to is not None or self.after is not None):
            raise ValueError("assign needs `to` or `after`, and no other action takes them")
        if self.as_question and action != "take":
            raise ValueError("only take has as_question")
        return self


async def _draft(turn: Turn, **fields: object) -> Draft:
    draft = await turn.draft(kind="coordination", **fields)
    if not isinstance(draft, Draft):
        raise validate.key_used_otherwise()
    return replace(draft, post=replace(draft.post, fingerprint=turn.fingerprint))


async def _stored_before(turn: Turn) -> Task | None:
    stored = await turn.stored_before()
    if stored is None:
        return None
    return await board.get(turn.room.db, turn.room.room_id, (await turn.entry(stored))["thread_id"])


async def _named(turn: Turn, name: str) -> Holder:
    found = (await directory(turn.room)).one(name)
    return Holder(found.session_id, found.machine_id, found.title)


def _by_person(turn: Turn, draft: Draft) -> bool:
    key = key_of(turn.credential)
    return draft.author.person and (key is None or key.held_by_person)


async def add(db: Db, credential: bytes, room_id: str, session_id: str, request: NewTask) -> Task:
    turn = await begin(db, credential, room_id, session_id, "task", request)
    if task := await _stored_before(turn):
        return task
    draft = await _draft(turn, title=request.title)
    described = prose.described(request.content, request.done_when, list(dict.fromkeys(request.files)))
    text.check_text("The task", described.text, _TASK_BYTES)
    assignee = await _named(turn, request.to) if request.to else None
    entry = await changes.add(draft, described, assignee, request.after, by_person=_by_person(turn, draft))
    await read_marker.advance(turn.room, session_id)
    return await board.get(db, room_id, entry["entry_id"])


async def change(db: Db, credential: bytes, room_id: str, session_id: str, request: TaskChange) -> Task:
    turn = await begin(db, credential, room_id, session_id, "task_change", request)
    if task := await _stored_before(turn):
        return task
    room, action = turn.room, request.action
    before = await (
        store.get(room, request.task_id) if request.task_id else store.oldest_ready(room, session_id)
    )
    if said := request.content.strip():
        text.check_text("The message", said, _RETURN_BYTES if action == "return" else _RESULT_BYTES)
    draft = await _draft(turn, content=said or action)
    if request.task_id is None and draft.paused and not draft.author.person:
        raise Refusal(Code.CONFLICT, "The room is paused, so agents get no new work until it is resumed.")
    after = await _after(turn, draft, request, before)
    settles_offer = before.offer_id and not request.as_question
    if action == "take" and before.state == "working" and not (said or draft.post.files or settles_offer):
        await store.save(room, after)
    else:
        await changes.make(draft, action, before, after, said, by_person=_by_person(turn, draft))
    if before.offer_id and before.holder_id == session_id:
        await read_marker.acknowledge(
            db, credential, room_id, session_id, Reading(entry_ids=[before.offer_id])
        )
    await read_marker.advance(room, session_id)
    return await board.get(db, room_id, before.task_id)


async def _after(turn: Turn, draft: Draft, request: TaskChange, before: Stage) -> Stage:
    room, by = turn.room, changes.actor(draft)
    moderates = await board.moderates(room.db, turn.credential, room.room_id, by.machine_id)
    assignee = await _named(turn, request.to) if request.to else before.holder
    after = rules.change(before, request.action, by, moderates=moderates, assignee=assignee)
    if request.action == "assign":
        await changes.check_may_address(draft, assignee)
        return await dependencies.wait_for(room, after, request.after)
    if request.as_question and not before.offer_id:
        raise Refusal(Code.CONFLICT, f"You owe task #{before.task_id} no reply, so it is no question.")
    return replace(after, as_question=request.as_question) if request.action == "take" else after
