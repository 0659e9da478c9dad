"""What becomes of a post in a round's thread: an answer, a sealed answer, a late one, or an ordinary post."""

from dataclasses import replace

from relay.db.sql import Db, Sql
from relay.entries import writing
from relay.entries.redaction import MARKER
from relay.entries.rules import Placement, Policy, Post, Request, address
from relay.entries.schemas import Entry
from relay.entries.writing import Draft
from relay.errors import Code, Refusal
from relay.rounds import barrier, reading, wording
from relay.rounds.schemas import Round

_SEAL = Sql("""
    UPDATE seats SET sealed_content = :content, sealed_kind = :kind, placeholder_entry_id = :entry_id,
        late = :late, machine_id = :machine_id, title = :title
    WHERE round_id = :round_id AND revision = :revision AND session_id = :session_id
        AND placeholder_entry_id IS NULL
""")
# Redacting a placeholder takes the answer that waits behind it. Redacting an answer takes the fingerprint
# that its placeholder kept.
_FORGET = Sql("""
    WITH emptied AS (
        UPDATE seats SET sealed_content = :marker
        WHERE round_id = :round_id AND placeholder_entry_id = :entry_id AND sealed_content IS NOT NULL
    )
    UPDATE entries SET fingerprint = NULL WHERE room_id = :room_id AND entry_id = (
        SELECT placeholder_entry_id FROM seats WHERE round_id = :round_id AND unsealed_entry_id = :entry_id
    )
""")


def _further_post(round: Round) -> Refusal:
    message = (
        f"Until this sealed round closes, a member can post only one answer, to entry {round['entry_id']}."
    )
    return Refusal(Code.CONFLICT, message)


async def store(db: Db, draft: Draft, round: Round) -> Entry:
    overdue = round["state"] == "open" and await barrier.is_overdue(db, round)
    if overdue:
        round = await barrier.settle(db, draft.room_id, round["round_id"])
    post, request = draft.post, draft.placement.answers
    seats = {seat["session_id"]: seat for seat in round["members"]} if round["state"] == "open" else {}
    seat = seats.get(draft.author.session_id)
    if (
        seat
        and seat["state"] != "replied"
        and (post.reply_to == round["entry_id"] or post.may_answer_by_itself)
    ):
        # A reminder in the thread must not turn a member's automatic answer into something else.
        question = Request(
            round["entry_id"], round["round_id"], round["convener_session_id"], False, True, seat["state"]
        )
        return await _answer(db, draft, round, None if seat["skipped"] or overdue else question)
    if request and request.entry_id in (each["entry_id"] for each in reading.revisions(round)):
        draft = replace(draft, placement=await _as_ordinary_post(db, draft))
    if round["sealed"] and seat and not draft.placement.owed:
        raise _further_post(round)
    if (
        round["sealed"]
        and post.reply_required
        and any(each.session_id in seats for each in draft.placement.deliveries)
    ):
        # The member would owe a reply, which nothing may refuse and everyone could read.
        raise Refusal(
            Code.CONFLICT, "While this round is sealed, its thread cannot require a reply of a member."
        )
    return await writing.store(db, draft)


async def _as_ordinary_post(db: Db, draft: Draft) -> Placement:
    """A late answer continues the thread as a second answer does, and changes no state."""
    policy = Policy() if draft.post.reply_to else draft.policy
    sessions = await writing.sessions_of(db, draft.room_id)
    post = replace(draft.post, ping=[each for each in draft.post.ping if each in sessions])
    return Placement(draft.placement.thread_id, address(post, draft.author.session_id, sessions, policy))


async def _answer(db: Db, draft: Draft, round: Round, question: Request | None) -> Entry:
    """With no `question` it is late and does not count, but a sealed round still hides it."""
    post, session_id = draft.post, draft.author.session_id
    placement = Placement(round["round_id"], answers=question)
    if round["sealed"]:
        # Even the kind could give an answer away.
        cover = Post("coordination", wording.placeholder(round["round_id"]))
        cover = replace(cover, key_hash=post.key_hash, fingerprint=post.fingerprint)
        entry = await writing.store(db, replace(draft, post=cover, placement=placement))
        sealed = {"content": post.content, "kind": post.kind, "entry_id": entry["entry_id"]}
        if not await _SEAL.run(
            db, **barrier.key(round), **draft.author._asdict(), **sealed, late=question is None
        ):
            raise _further_post(round)
    else:
        entry = await writing.store(db, replace(draft, placement=placement))
        if question:
            await barrier.count_answer(db, round, session_id, entry["entry_id"], post.content)
    await barrier.settle(db, draft.room_id, round["round_id"])
    return entry


async def forget(db: Db, room_id: str, redacted: Entry) -> None:
    await _FORGET.run(
        db, room_id=room_id, round_id=redacted["thread_id"], entry_id=redacted["entry_id"], marker=MARKER
    )
