"""What becomes of a post in a round's thread: an answer, a sealed answer, a late one, or an ordinary post."""

from dataclasses import replace

from relay.db.sql import Db, Sql
from relay.entries import writing
from relay.entries.redaction import MARKER
from relay.entries.rules import Placement, Post
from relay.entries.schemas import Entry
from relay.entries.writing import Draft
from relay.errors import Code, Refusal
from relay.rounds import barrier, reading, wording
from relay.rounds.schemas import Round

_SEAL = Sql("""
    UPDATE seats SET sealed_content = :content, sealed_kind = :kind, placeholder_entry_id = :entry_id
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


def _further_post() -> Refusal:
    return Refusal(
        Code.CONFLICT,
        "This round is sealed. Until it closes, a member can post only its one answer, with reply_to.",
    )


async def store(db: Db, draft: Draft, round: Round) -> Entry:
    request = draft.placement.answers
    seat = next((each for each in round["members"] if each["session_id"] == draft.author.session_id), None)
    is_open = round["state"] == "open"
    if request and request.entry_id in (each["entry_id"] for each in reading.revisions(round)):
        if is_open and seat and request.entry_id == round["entry_id"]:
            return await _answer(db, draft, round, counts=not seat["skipped"])
        # It is late. Like a second answer, it continues the thread and changes no state.
        draft = replace(draft, placement=Placement(round["round_id"]))
    if is_open and round["sealed"] and seat and not draft.placement.owed:
        raise _further_post()
    return await writing.store(db, draft)


async def _answer(db: Db, draft: Draft, round: Round, *, counts: bool) -> Entry:
    """A skipped member's answer is late, but while the round is sealed it must not show early either."""
    post, session_id = draft.post, draft.author.session_id
    placement = Placement(round["round_id"], answers=draft.placement.answers if counts else None)
    if round["sealed"]:
        # Even the kind could give an answer away.
        cover = Post("coordination", wording.placeholder(round["round_id"]))
        cover = replace(cover, key_hash=post.key_hash, fingerprint=post.fingerprint)
        entry = await writing.store(db, replace(draft, post=cover, placement=placement))
        sealed = {"content": post.content, "kind": post.kind, "entry_id": entry["entry_id"]}
        if not await _SEAL.run(db, **barrier.key(round), session_id=session_id, **sealed):
            raise _further_post()
    else:
        entry = await writing.store(db, replace(draft, placement=placement))
        if counts:
            await barrier.count_answer(db, round, session_id, entry["entry_id"], post.content)
    await barrier.settle(db, draft.room_id, round["round_id"])
    return entry


async def forget(db: Db, room_id: str, redacted: Entry) -> None:
    await _FORGET.run(
        db, room_id=room_id, round_id=redacted["thread_id"], entry_id=redacted["entry_id"], marker=MARKER
    )
