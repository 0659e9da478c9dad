"""Posting, asking and opening a round, each in one transaction."""

from dataclasses import replace

from relay.server.access.key_credential import key_of
from relay.server.messages.entries import guarded_post, rules
from relay.server.messages.entries.schemas import Entry
from relay.server.messages.entries.store import Draft, sessions_of
from relay.server.participants import unread
from relay.server.participants.action_context import Turn, begin
from relay.server.participants.directory import directory
from relay.server.participants.schemas import Message, Question
from relay.server.platform.db.sql import Db
from relay.server.work.rounds import convene
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Round, RoundOpening
from relay.shared.errors import Code, Refusal


async def post(db: Db, credential: bytes, room_id: str, session_id: str, message: Message) -> Entry:
    return await _say(await begin(db, credential, room_id, session_id, "post", message), message, False)


async def ask(db: Db, credential: bytes, room_id: str, session_id: str, message: Message) -> Entry:
    return await _say(await begin(db, credential, room_id, session_id, "ask", message), message, True)


async def _say(turn: Turn, message: Message, reply_required: bool) -> Entry:
    if stored := await turn.stored_before():
        return await turn.entry(stored)
    draft = await draft_message(turn, message, reply_required)
    return await turn.store(draft) if isinstance(draft, Draft) else draft


async def draft_message(turn: Turn, message: Message, reply_required: bool) -> Draft | Entry:
    room, session_id = turn.room, turn.session_id
    thread_id = message.thread and (await turn.entry(message.thread))["thread_id"]
    draft = await turn.draft(
        kind=message.kind or ("coordination" if message.to or reply_required else "informational"),
        ping=(await directory(room, session_id)).resolve(message.to) if message.to else None,
        thread_id=thread_id,
        title=None if thread_id else message.title,
        reply_required=reply_required,
    )
    if not isinstance(draft, Draft):
        return draft
    if message.after is not None:
        await guarded_post.check_read(room, thread_id, session_id, message.after)
    if message.require_read:
        await unread.check_all_read(room, session_id, thread_id)
    if not (message.comment and draft.post.may_answer_by_itself):
        return draft
    comment = replace(draft.post, comment=True)
    deliveries = rules.address(comment, session_id, await sessions_of(room), draft.policy)
    return replace(draft, post=comment, placement=rules.Placement(thread_id, deliveries))


async def open_round(db: Db, credential: bytes, room_id: str, session_id: str, question: Question) -> Round:
    turn = await begin(db, credential, room_id, session_id, "round", question)
    if stored := await turn.stored_before():
        return await rounds.get(db, room_id, stored)
    members = (await directory(turn.room, session_id)).members(question.to)
    if len(members) < 2:
        raise Refusal(
            Code.INVALID_REQUEST, "A round needs two or more members. Choose more, or just ask the one."
        )
    terms = {name: value for name, value in question if name not in ("to", "attachments", "by_person")}
    opening = RoundOpening.model_construct(None, session_id=session_id, members=members, **terms)
    key = key_of(credential)
    by_person = question.by_person and (key is None or await key.is_used_by_hand(db))
    return await convene.open_round_in(
        turn.room, credential, opening, turn.fingerprint, turn.files.take(), by_person
    )
