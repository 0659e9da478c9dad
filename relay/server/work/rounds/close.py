"""Closing a round, under the room's lock and in one transaction, and so once. `rules.is_due` says when."""

from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.access.tenants.operations import SERVER
from relay.server.messages.attachments.claims import sealed_behind
from relay.server.messages.attachments.rules import Held
from relay.server.messages.entries import changes, deliveries, redaction, search_index, store
from relay.server.messages.entries.rules import Placement, Post
from relay.server.messages.entries.schemas import EntryEvent
from relay.server.messages.entries.store import Draft
from relay.server.messages.entries.tables import AWAITED, OPEN
from relay.server.messages.outbox import enqueue
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Job, Kind
from relay.server.work.rounds import prose, rules, view
from relay.server.work.rounds.schemas import Round
from relay.server.work.rounds.tables import IS_OPEN

# More than these could outlast a request's deadline, and is left to jobs. The first is 64 whole answers.
_BYTES_A_REQUEST_UNSEALS = 4_194_304
_BYTES_A_REQUEST_INDEXES = 131_072

_THIS = "round_id = :round_id AND revision = :revision"
_OPEN_IN_ROOM = Sql(f"""
    SELECT round_id, (
        SELECT true FROM (
            SELECT state FROM deliveries WHERE room_id = :room_id AND entry_id = revision.entry_id OFFSET 0
        ) delivery WHERE {OPEN} LIMIT 1
    ) AS awaited
    FROM revisions revision WHERE room_id = :room_id AND {IS_OPEN} ORDER BY round_id
""")
FIND_DUE = queue.finder(
    Kind.CLOSE_ROUND,
    f"""
    SELECT room_id || ' ' || round_id AS subject,
        (SELECT tenant_id FROM rooms WHERE room_id = revision.room_id) AS tenant_id
    FROM revisions revision
    WHERE {IS_OPEN} AND due_at <= relay_now()
        AND (SELECT deleted_at IS NULL FROM rooms WHERE room_id = revision.room_id)
    """,
)
_IS_AWAITED = Sql(f"""
    SELECT true FROM deliveries
    WHERE thread_id = :round_id AND {AWAITED} AND {OPEN} AND entry_id + 0 = :entry_id LIMIT 1
""")
_SEALED_BYTES = Sql(f"SELECT coalesce(sum(octet_length(sealed_content)), 0) FROM seats WHERE {_THIS}")
_SEALED = Sql(f"""
    SELECT session_id, machine_id, title, sealed_kind, late,
        (SELECT redacted_at FROM entries WHERE room_id = :room_id AND entry_id = placeholder_entry_id),
        {sealed_behind("seats.placeholder_entry_id")} AS files
    FROM seats WHERE {_THIS} AND sealed_content IS NOT NULL ORDER BY placeholder_entry_id
""")
_CONTENT = Sql(f"SELECT sealed_content FROM seats WHERE {_THIS} AND session_id = :session_id")
_ANSWERED = Sql(f"""
    UPDATE seats SET answer_entry_id = :entry_id, words = :words WHERE {_THIS} AND session_id = :session_id
""")
_UNSEALED = Sql(f"UPDATE seats SET unsealed_entry_id = :entry_id WHERE {_THIS} AND session_id = :session_id")
_FREEZE = Sql(f"""
    UPDATE seats SET sealed_content = NULL, sealed_kind = NULL, final_state = (
        SELECT state FROM deliveries
        WHERE room_id = :room_id AND entry_id = :entry_id AND session_id = seats.session_id
    )
    WHERE {_THIS}
""")
_CLOSED = Sql(f"""
    UPDATE revisions SET closed_at = relay_now(), outcome = :outcome, closing_entry_id = :entry_id
    WHERE {_THIS}
""")


def key(round: Round) -> dict[str, int]:
    return {"round_id": round["round_id"], "revision": round["revision"]}


async def count_answer(room: LockedRoom, round: Round, session_id: str, entry_id: int, content: str) -> None:
    await _ANSWERED.run(
        room.db, **key(round), session_id=session_id, entry_id=entry_id, words=prose.word_count(content)
    )


async def settle(room: LockedRoom, round_id: int, *, at_once: bool = False) -> Round:
    """Note that a round has changed, and close it if it is due. No round closes anywhere else.

    Unless `at_once`, one that is due may stay open until a job has closed it.
    """
    db = room.db
    round = await view.get(db, room.room_id, round_id)
    await changes.record(room, "round", round_id)
    if not rules.is_due(round, await NOW.value(db)):
        return round
    size = await _SEALED_BYTES.value(db, **key(round))
    if size > _BYTES_A_REQUEST_UNSEALS and not at_once:
        await _close_later(room, [round_id])
        return round
    await _close(room, round, is_large=size > _BYTES_A_REQUEST_INDEXES)
    return await view.get(db, room.room_id, round_id)


async def after_answer(room: LockedRoom, round: Round) -> None:
    """As `settle`, but while anybody still owes an answer it reads no seat."""
    is_awaited = await _IS_AWAITED.value(room.db, round_id=round["round_id"], entry_id=round["entry_id"])
    if is_awaited and not rules.is_overdue(round, await NOW.value(room.db)):
        await changes.record(room, "round", round["round_id"])
    else:
        await settle(room, round["round_id"])


async def settle_room(room: LockedRoom) -> None:
    """Deliveries have failed, so a round may have nobody left to wait for. Jobs close what takes too long."""
    if not (rounds := await _OPEN_IN_ROOM.rows(room.db, room_id=room.room_id)):
        return
    await changes.record_each(room, "round", [each["round_id"] for each in rounds])
    due = [each["round_id"] for each in rounds if not each["awaited"]]
    while due and await queue.has_time(room.db):
        await settle(room, due.pop(0))
    if due:
        await _close_later(room, due)


async def _close_later(room: LockedRoom, round_ids: list[int]) -> None:
    subjects = [f"{room.room_id} {each}" for each in round_ids]
    await queue.add(room.db, Kind.CLOSE_ROUND, room.tenant_id, subjects)


async def close_round(db: Db, job: Job) -> bool:
    room_id, round_id = job.subject.split()
    room = await rooms.lock(db, room_id)
    if room and not room.deleted and await view.find(db, room_id, int(round_id)):
        await settle(room, int(round_id), at_once=True)
    return False


async def _close(room: LockedRoom, round: Round, *, is_large: bool) -> None:
    round_id, question, unsealed = round["round_id"], round["entry_id"], []
    for seat in await _SEALED.rows(room.db, **key(round), room_id=room.room_id):
        author = await store.stored_author(room, seat["session_id"], seat["machine_id"], seat["title"])
        content = await _CONTENT.value(room.db, **key(round), session_id=author.session_id)
        files = [Held(*each) for each in seat["files"] or ()]
        post = Post(
            seat["sealed_kind"],
            content,
            indexed_later=is_large,
            files=files,
            in_step=rules.step_part(round, "answer"),
        )
        answer = await store.append(Draft(room, author, post, Placement(round_id)))
        unsealed.append(answer["entry_id"])
        if seat["redacted_at"]:
            await redaction.erase(room, SERVER, answer["entry_id"])
        await _UNSEALED.run(room.db, **key(round), session_id=author.session_id, entry_id=answer["entry_id"])
        if not seat["late"]:
            await store.mark_answered(room, question, author.session_id, answer["entry_id"])
            await count_answer(room, round, author.session_id, answer["entry_id"], post.content)
    if is_large:
        await search_index.index_later(room, unsealed[0] - 1, unsealed[-1])
    await deliveries.interrupt(room, question, [seat["session_id"] for seat in round["members"]])
    await _FREEZE.run(room.db, **key(round), room_id=room.room_id, entry_id=question)
    seats = (await view.get(room.db, room.room_id, round_id))["members"]
    summary = prose.closing(round_id, round["revision"], seats)
    told = [round["convener_session_id"]] if rules.pings_convener(round) else []
    outcome = rules.outcome(seats)
    event: EntryEvent = {"type": "round.closed", "revision": round["revision"], "outcome": outcome}
    closing = await store.announce(
        room, summary, event, thread_id=round_id, to=told, in_step=rules.step_part(round, "frame")
    )
    await _CLOSED.run(room.db, **key(round), outcome=outcome, entry_id=closing["entry_id"])
    await enqueue.event(room, "round.closed", closing["entry_id"])
    if council_id := round.get("council_id"):
        await queue.add(room.db, Kind.ADVANCE_COUNCIL, room.tenant_id, [f"{room.room_id} {council_id}"])
