"""What a message would do, found by the steps that would store it."""

from typing import Annotated, NotRequired

from pydantic import Field

from relay.server.access.rooms.access import lock_as_member
from relay.server.messages.entries.store import Draft
from relay.server.messages.entries.tables import OPEN
from relay.server.messages.entries.text import title_from
from relay.server.participants import action_context, messages, publish, replies
from relay.server.participants.action_context import Turn, effect_of
from relay.server.participants.schemas import Counting, Message, Recipients, Reply, Words
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.shapes import Answer, EntryId, Id, Input, Omittable, Prose, Text
from relay.shared.errors import Refusal

_MOST_OWED = 50
# No rule reads more of the text than its beginning.
_ANY_TEXT = "…"

_OWED = Sql(f"""
    SELECT entry.*, EXISTS (SELECT FROM revisions WHERE round_id = :thread_id) AS in_round,
        (SELECT last_entry_id FROM threads WHERE room_id = :room_id AND thread_id = :thread_id) AS last_id
    FROM (
        SELECT entry_id FROM deliveries
        WHERE session_id = :session_id AND room_id = :room_id AND thread_id = :thread_id
            AND reply_required AND {OPEN}
        ORDER BY entry_id LIMIT {_MOST_OWED}
    ) owed, LATERAL (
        SELECT entry_id, author_session_id, author_title, left(content, 200) AS beginning,
            (SELECT name FROM machines WHERE machine_id = author_machine_id) AS machine_name
        FROM entries WHERE room_id = :room_id AND entry_id = owed.entry_id LIMIT 1
    ) entry
""")


class Intent(Input):
    """A `reply` if it has `entry_id`, or else an `ask`, or a `post` that is a `comment`."""

    thread: Omittable[EntryId] = None
    entry_id: Omittable[EntryId] = None
    to: Recipients = Field(default_factory=list)
    reply_required: bool = False
    beginning: Annotated[
        Omittable[Prose], Field(max_length=100, description="The first words, which may be a keyword.")
    ] = None
    idempotency_key: Annotated[Omittable[Text], Field(description="Of a try whose answer was lost.")] = None


class OwedQuestion(Answer):
    entry_id: EntryId
    author_session_id: Id
    author_title: str
    author_machine_name: NotRequired[str]
    summary: str


class Forecast(Answer):
    """Send it back as `expect`."""

    counts_as: Counting
    answers: EntryId | None
    ping: list[Id]


class Stored(Answer):
    entry_id: EntryId
    thread_id: EntryId


class Preview(Answer):
    """It has an `effect` or a `refusal`."""

    effect: NotRequired[Forecast]
    refusal: NotRequired[str]
    task_refusal: NotRequired[
        Annotated[str, Field(description="Why its keyword would not change the task. It can still be sent.")]
    ]
    owed: Annotated[list[OwedQuestion], Field(description="In `thread`: the oldest 50.")]
    obvious: NotRequired[
        Annotated[EntryId, Field(description="The only one owed, if it ends a thread that is no round's.")]
    ]
    stored: NotRequired[Annotated[Stored, Field(description="The entry that has `idempotency_key`.")]]


async def preview(db: Db, credential: bytes, room_id: str, session_id: str, intent: Intent) -> Preview:
    room = await lock_as_member(db, credential, room_id)
    stored_id = (await action_context.with_key(room, credential, session_id, intent.idempotency_key))[
        "entry_id"
    ]
    turn = Turn(room, credential, session_id, "preview", Words(content=(intent.beginning or "") + _ANY_TEXT))
    thread_id = intent.thread and (await turn.entry(intent.thread))["thread_id"]
    found: Preview = {"owed": []}
    try:
        plan = await _plan(turn, intent)
        effect = effect_of(plan)
        found["effect"] = {"counts_as": effect.counts_as, "answers": effect.answers, "ping": effect.ping}
        if plan.step and plan.step.void:
            found["task_refusal"] = plan.step.void
    except Refusal as refusal:
        found["refusal"] = refusal.message
    if stored_id:
        found["stored"] = {"entry_id": stored_id, "thread_id": (await turn.entry(stored_id))["thread_id"]}
    rows = await _OWED.rows(db, room_id=room_id, session_id=session_id, thread_id=thread_id)
    for entry_id, author, title, beginning, machine_name, in_round, last_id in rows:
        question: OwedQuestion = {
            "entry_id": entry_id,
            "author_session_id": author,
            "author_title": title,
            "summary": title_from(beginning),
        }
        if machine_name:
            question["author_machine_name"] = machine_name
        found["owed"].append(question)
        if len(rows) == 1 and entry_id == last_id and not in_round:
            found["obvious"] = entry_id
    return found


async def _plan(turn: Turn, intent: Intent) -> publish.Plan:
    if intent.entry_id:
        draft = await replies.draft_reply(turn, Reply(content=_ANY_TEXT, entry_id=intent.entry_id))
    else:
        message = Message.model_construct(content=_ANY_TEXT, to=intent.to, thread=intent.thread, comment=True)
        draft = await messages.draft_message(turn, message, intent.reply_required)
    assert isinstance(draft, Draft), "only a retry gives an entry, and this has no key"
    return await publish.plan(draft)
