"""Storing a post in a round's thread as what `rules` says it is."""

from dataclasses import replace

from relay.server.messages.attachments import claims
from relay.server.messages.entries.rules import Post
from relay.server.messages.entries.schemas import Entry, EntryEvent
from relay.server.messages.entries.store import Draft, append, check_space_for_files, sessions_of
from relay.server.platform.db.sql import NOW, Sql
from relay.server.work.rounds import close, prose, rules
from relay.server.work.rounds.schemas import Round

_SEAL = Sql("""
    UPDATE seats SET sealed_content = :content, sealed_kind = :kind, placeholder_entry_id = :entry_id,
        late = :late, machine_id = :machine_id, title = :title
    WHERE round_id = :round_id AND revision = :revision AND session_id = :session_id
        AND placeholder_entry_id IS NULL
""")


async def place(draft: Draft, round: Round) -> tuple[Draft, rules.Answer | None]:
    """The post as the round would have it, and the answer that it is, if any."""
    room, post, author = draft.room, draft.post, draft.author.session_id
    now = await NOW.value(room.db)
    if rules.is_overdue(round, now):
        round = await close.settle(room, round["round_id"])
    if answer := rules.as_answer(round, post, author, now):
        return replace(draft, placement=answer.placement), answer
    placement = draft.placement
    if rules.replies_to_a_question(round, placement):
        placement = rules.place_as_ordinary_post(round, post, author, await sessions_of(room), draft.policy)
    rules.check_ordinary_post(round, post, author, placement)
    return replace(draft, placement=placement), None


async def store(draft: Draft, round: Round, answer: rules.Answer) -> Entry:
    room, post = draft.room, draft.post
    if answer.sealed:
        # Even the kind could give an answer away.
        event: EntryEvent = {"type": "answer.sealed", "revision": round["revision"]}
        cover = Post("coordination", prose.placeholder(round["round_id"]))
        cover = replace(cover, key_hash=post.key_hash, fingerprint=post.fingerprint, event=event)
        cover = replace(cover, in_step=rules.step_part(round, "frame"))
        entry = await append(replace(draft, post=cover))
        sealed = {"content": post.content, "kind": post.kind, "entry_id": entry["entry_id"]}
        if not await _SEAL.run(
            room.db, **close.key(round), **draft.author._asdict(), **sealed, late=answer.late
        ):
            raise rules.only_one_answer(round)
        if post.files:
            check_space_for_files(room, post)
            await claims.claim(room, entry["entry_id"], post.files, sealed=True)
    else:
        entry = await append(replace(draft, post=replace(post, in_step=rules.step_part(round, "answer"))))
        if not answer.late:
            await close.count_answer(room, round, draft.author.session_id, entry["entry_id"], post.content)
    await close.after_answer(room, round)
    return entry
