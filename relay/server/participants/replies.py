"""Replying to an entry: whom that pings, and what it answers.

A gateway's post with `reply_to` is placed by `relay.server.messages.entries.rules` alone.
"""

from dataclasses import replace

from relay.server.messages.entries import rules
from relay.server.messages.entries.schemas import Entry
from relay.server.messages.entries.store import Draft, sessions_of
from relay.server.participants.action_context import Turn, begin
from relay.server.participants.schemas import Reply
from relay.server.platform.db.sql import Db
from relay.shared.errors import Code, Refusal


async def reply(db: Db, credential: bytes, room_id: str, session_id: str, request: Reply) -> Entry:
    turn = await begin(db, credential, room_id, session_id, "reply", request)
    if stored := await turn.stored_before():
        return await turn.entry(stored)
    return await reply_in(turn, request)


async def reply_in(turn: Turn, request: Reply) -> Entry:
    draft = await draft_reply(turn, request)
    return await turn.store(draft) if isinstance(draft, Draft) else draft


async def draft_reply(turn: Turn, request: Reply) -> Draft | Entry:
    """It pings the author of the entry, and answers no entry but that one."""
    session_id = turn.session_id
    target = await turn.target(request.entry_id)
    author = target["author_session_id"]
    if author == session_id:
        raise Refusal(Code.INVALID_REPLY, f"#{request.entry_id} is your own. Add to its thread with a post.")
    pinged = session_id in target["ping"]
    # The protocol takes `reply_to` only from someone who was pinged, and never for a reply.
    answers = pinged and "reply_to" not in target
    place = {"reply_to": target["entry_id"]} if answers else {"thread_id": target["thread_id"]}
    draft = await turn.draft(kind=request.kind, **place)
    if not isinstance(draft, Draft):
        return draft
    # A post that pings is never taken for the answer to some other question in its thread.
    post, placement = replace(draft.post, ping=[author], patient=True), draft.placement
    if not (answers and placement.answers):
        sessions = await sessions_of(turn.room)
        # A directed room's policy holds only for one who speaks unasked.
        policy = rules.OPEN_ROOM if pinged else draft.policy
        deliveries = rules.address(post, session_id, sessions, policy) if author in sessions else []
        placement = rules.Placement(target["thread_id"], deliveries)
    return replace(draft, post=post, placement=placement)
