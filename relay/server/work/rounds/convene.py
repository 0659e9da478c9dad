"""Opening a round, and asking it again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from relay.server.access.machines.operations import Caller
from relay.server.access.presence.roster import moderators_to_tell
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import lock_as_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.attachments.rules import Held
from relay.server.messages.entries import changes, events, text, validate
from relay.server.messages.entries.rules import Placement, Post, address, delivery, patient_delivery
from relay.server.messages.entries.schemas import Entry, EntryEvent, Publication
from relay.server.messages.entries.store import (
    Author,
    Draft,
    Limits,
    announce,
    append,
    sessions_of,
    stored_author,
)
from relay.server.messages.outbox import enqueue
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.work.moderation.pause import check_not_paused
from relay.server.work.moderation.roles import describe
from relay.server.work.rounds import close, old_entries, prose, rules, view
from relay.server.work.rounds.schemas import ByConvener, Revisit, Round, RoundOpening
from relay.server.work.rounds.tables import IS_OPEN
from relay.shared.errors import Code, Refusal

QUESTION_BYTES = text.CONTENT_BYTES - prose.TERMS_BYTES
OPEN_ROUNDS_PER_ROOM = 1000

_OPEN = Sql("""
    WITH marked AS (UPDATE rooms SET has_rounds = true WHERE room_id = :room_id)
    INSERT INTO rounds (
        room_id, round_id, convener_session_id, convener_machine_id, convener_title, sealed, deadline_seconds,
        max_words, max_revisits, revisit_needs_approval
    ) VALUES (
        :room_id, :round_id, :session_id, :machine_id, :convener_title, :sealed, :deadline_seconds,
        :max_words, :max_revisits, :revisit_needs_approval
    )
""")
# A member that has left the room keeps its seat from the revision before, or from its council.
_REVISE = Sql("""
    WITH revised AS (
        INSERT INTO revisions (room_id, round_id, revision, entry_id, deadline_at, due_at)
        VALUES (:room_id, :round_id, :revision, :entry_id, :deadline_at, :deadline_at)
    )
    INSERT INTO seats (round_id, revision, session_id, machine_id, title)
    SELECT :round_id, :revision, member, coalesce(session.machine_id, before.machine_id, known.machine_id),
        coalesce(session.title, before.title, known.title)
    FROM unnest(CAST(:members AS uuid[]), CAST(:machine_ids AS uuid[]), CAST(:titles AS text[]))
        known (member, machine_id, title)
    LEFT JOIN sessions session ON session.room_id = :room_id AND session.session_id = member
    LEFT JOIN seats before
        ON before.round_id = :round_id AND before.revision = :revision - 1 AND before.session_id = member
""")
_OPEN_ROUNDS = Sql(f"SELECT count(*) FROM revisions WHERE room_id = :room_id AND {IS_OPEN}")
_REQUEST = Sql(
    "UPDATE rounds SET request_entry_id = :entry_id WHERE room_id = :room_id AND round_id = :round_id"
)


async def prepare(
    room: LockedRoom,
    credential: bytes,
    request: ByConvener,
    round_id: int | None,
    content: str,
    **fields: Any,
) -> Draft | Entry:
    """What a convener writes passes every check of a publish, and is retried like one."""
    key = request.idempotency_key
    publication = Publication.model_construct(
        None, kind="coordination", content=content, idempotency_key=key, **fields
    )
    return await validate.prepare(
        room, credential, request.session_id, publication, (round_id, vars(request))
    )


async def open_round(db: Db, credential: bytes, room_id: str, request: RoundOpening) -> Round:
    return await open_round_in(
        await lock_as_member(db, credential, room_id, to_store=True), credential, request
    )


async def open_round_in(
    room: LockedRoom,
    credential: bytes,
    request: RoundOpening,
    fingerprint: bytes | None = None,
    files: Sequence[Held] = (),
    by_person: bool = False,
) -> Round:
    """`fingerprint` is what a retry must repeat, where that is not `request`."""
    text.check_text("content", request.content, QUESTION_BYTES)
    if len(set(request.members)) < 2:
        raise Refusal(Code.INVALID_REQUEST, "members must be two or more different sessions.")
    terms = prose.terms(request.sealed, request.deadline_seconds, request.max_words)
    draft = await prepare(
        room,
        credential,
        request,
        None,
        content=request.content + terms,
        title=request.title,
        ping=request.members,
        reply_required=True,
    )
    if not isinstance(draft, Draft):
        if files:
            raise validate.key_used_otherwise()
        return await view.get(room.db, room.room_id, draft["entry_id"])
    check_not_paused(draft.paused)
    deadline_at = await NOW.value(room.db) + request.deadline_seconds * 1000
    question = prose.with_terms(request.content, terms, deadline_at)
    post = draft.post.worded(question, {"type": "round.asked", "revision": 1})
    post = replace(post, fingerprint=fingerprint or post.fingerprint, files=files)
    # Anybody may say so, since a thread has only one opening, and the budget is there to stop loops.
    author = draft.author._replace(person=draft.author.person or by_person)
    entry = await append(replace(draft, post=post, author=author))
    convener = {"machine_id": draft.author.machine_id, "convener_title": draft.author.title}
    await _OPEN.run(room.db, room_id=room.room_id, round_id=entry["entry_id"], **convener, **vars(request))
    return await _begin_revision(room, 1, entry, deadline_at)


async def _begin_revision(room: LockedRoom, revision: int, question: Entry, deadline_at: int) -> Round:
    if await _OPEN_ROUNDS.value(room.db, room_id=room.room_id) >= OPEN_ROUNDS_PER_ROOM:
        message = f"A room can have {OPEN_ROUNDS_PER_ROOM:,} open rounds. Wait for one to close."
        raise Refusal(Code.CAPACITY, message)
    await _seat(room, revision, question, deadline_at)
    return await close.settle(room, question["thread_id"])


async def _seat(
    room: LockedRoom, revision: int, question: Entry, deadline_at: int, known: Sequence[tuple[str, str]] = ()
) -> None:
    await _REVISE.run(
        room.db,
        room_id=room.room_id,
        round_id=question["thread_id"],
        entry_id=question["entry_id"],
        revision=revision,
        deadline_at=deadline_at,
        members=question["ping"],
        machine_ids=[machine_id for machine_id, _ in known],
        titles=[title for _, title in known],
    )


async def open_step(
    room: LockedRoom,
    convener: Author,
    question: Entry,
    members: Sequence[tuple[str, str]],
    deadline_at: int,
    **terms: object,
) -> None:
    """Make a council's question a round. `members` has the machine and title of each whom it pings."""
    await _OPEN.run(
        room.db,
        room_id=room.room_id,
        round_id=question["entry_id"],
        **convener._asdict(),
        convener_title=convener.title,
        max_revisits=0,
        revisit_needs_approval=False,
        **terms,
    )
    await _seat(room, 1, question, deadline_at, members)
    await close.settle(room, question["entry_id"])


async def revisit(db: Db, credential: bytes, room_id: str, round_id: int, request: Revisit) -> Round:
    text.check_text("reason", request.reason, QUESTION_BYTES)
    room = await lock_as_member(db, credential, room_id, to_store=True)
    draft = await prepare(room, credential, request, round_id, prose.revisit(round_id, request.reason).text)
    round = await view.get(db, room_id, round_id)
    if not isinstance(draft, Draft):
        return round
    rules.check_may_revisit(round, draft.author.machine_id, request.session_id)
    check_not_paused(draft.paused)
    sessions = await sessions_of(room)
    present = [seat["session_id"] for seat in round["members"] if seat["session_id"] in sessions]
    address(
        replace(draft.post, ping=present, reply_required=True), request.session_id, sessions, draft.policy
    )
    if not round["revisit_needs_approval"]:
        return await _ask_again(draft, round, request.reason)
    moderators = await moderators_to_tell(db, room_id, but=request.session_id)
    placement = Placement(round_id, [patient_delivery(each, sessions) for each in moderators])
    post = draft.post.worded(prose.approval_request(round_id, request.reason), {"type": "revisit.requested"})
    entry = await append(replace(draft, post=post, placement=placement))
    await _REQUEST.run(db, room_id=room_id, round_id=round_id, entry_id=entry["entry_id"])
    await enqueue.for_moderators(room, entry["entry_id"])
    await changes.record(room, "round", round_id)
    return await view.get(db, room_id, round_id)


async def drop_request(room: LockedRoom, round_id: int) -> None:
    await _REQUEST.run(room.db, room_id=room.room_id, round_id=round_id, entry_id=None)


async def judge(
    db: Db, caller: Caller, room_id: str, round_id: int, approved: bool, seen: int | None = None
) -> Round:
    """`seen` is the request that the moderator means."""
    room = await rooms.lock_as_moderator(db, caller, room_id)
    round = await view.get(db, room_id, round_id)
    if "request_entry_id" not in round:
        raise Refusal(Code.CONFLICT, "No revisit of this round awaits approval.")
    awaiting = round["request_entry_id"]
    if seen not in (None, awaiting):
        raise Refusal(Code.CONFLICT, f"Another revisit awaits approval now. Read entry {awaiting} first.")
    await drop_request(room, round_id)
    if approved:
        described = await describe(db, room_id)
        check_not_paused(described["paused"])
        request = await events.text_of(room, awaiting)
        reason = request.part("reason") or old_entries.reason_in_request(round_id, request.text)
        convener = await stored_author(
            room, round["convener_session_id"], round["convener_machine_id"], round["convener_title"]
        )
        limits = Limits(ping_budget=described.get("ping_budget"))
        draft = Draft(room, convener, Post("coordination", reason), Placement(round_id), limits)
        return await _ask_again(draft, round, reason, awaiting)
    event: EntryEvent = {"type": "revisit.refused", "entry_id": awaiting}
    await announce(
        room, prose.refusal(round_id), event, thread_id=round_id, to=[round["convener_session_id"]]
    )
    await changes.record(room, "round", round_id)
    return await view.get(db, room_id, round_id)


async def _ask_again(request: Draft, round: Round, reason: str, approved_id: int | None = None) -> Round:
    room, revision, seconds = request.room, round["revision"] + 1, round["deadline_seconds"]
    deadline_at = await NOW.value(room.db) + seconds * 1000
    terms = prose.terms(round["sealed"], seconds, round.get("max_words"))
    asked = prose.with_terms(prose.revised_question(round["round_id"], revision, reason), terms, deadline_at)
    event: EntryEvent = {"type": "round.asked", "revision": revision}
    if approved_id:
        event["entry_id"] = approved_id
    post = replace(request.post.worded(asked, event), reply_required=True)
    sessions = await sessions_of(room)
    placement = Placement(
        round["round_id"], [delivery(seat["session_id"], sessions) for seat in round["members"]]
    )
    question = await append(replace(request, post=post, placement=placement))
    return await _begin_revision(room, revision, question, deadline_at)
