"""Giving a member back the time that it spends queueing for its model's host."""

from relay.server.access.presence.operations import require_own
from relay.server.access.rooms.access import lock_as_member, require_member
from relay.server.messages.entries import changes
from relay.server.messages.entries.pages import no_such_entry
from relay.server.participants.schemas import Deadline
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.work.councils import state
from relay.server.work.rounds import close, rules
from relay.server.work.rounds import view as rounds
from relay.shared.errors import Code, Refusal

_ENTRY = "FROM entries WHERE room_id = :room_id AND entry_id = :entry_id"
_THREAD = Sql(f"SELECT thread_id {_ENTRY}")
_ASKED = Sql(f"SELECT created_at, cardinality(ping) {_ENTRY}")
_POSTPONE = Sql("""
    UPDATE revisions SET deadline_at = :deadline_at, due_at = :deadline_at
    WHERE round_id = :round_id AND revision = :revision
""")


async def queued(db: Db, credential: bytes, room_id: str, session_id: str, entry_id: int) -> Deadline:
    """The round's time starts again, within what its members would need in turn, and one turn more."""
    room = await lock_as_member(db, credential, room_id)
    await require_own(db, room_id, await require_member(db, credential, room_id), {session_id})
    if (thread_id := await _THREAD.value(db, room_id=room_id, entry_id=entry_id)) is None:
        raise no_such_entry()
    round = await rounds.get(db, room_id, thread_id, seat_of=session_id)
    now = await NOW.value(db)
    is_open = entry_id in (round["entry_id"], round["round_id"]) and not rules.is_overdue(round, now)
    if not (is_open and rules.is_owed_by(round, session_id)):
        raise Refusal(Code.CONFLICT, "Only one who still owes an answer to an open round can queue for it.")
    asked_at, members = await _ASKED.one(db, room_id=room_id, entry_id=round["entry_id"])
    time = round["deadline_seconds"] * 1000
    deadline_at = min(now, asked_at + members * time) + time
    if deadline_at <= round["deadline_at"]:
        return {"deadline_at": round["deadline_at"]}
    await _POSTPONE.run(db, **close.key(round), deadline_at=deadline_at)
    await changes.record(room, "round", round["round_id"])
    if council_id := round.get("council_id"):
        await state.look_again(room, await state.get(db, room_id, council_id), deadline_at)
    return {"deadline_at": deadline_at}
