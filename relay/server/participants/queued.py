"""Giving a member back the time that it spends queueing for its model's host."""

from relay.server.access.presence.operations import require_own
from relay.server.access.rooms.access import lock_as_member, require_member
from relay.server.messages.entries import changes
from relay.server.messages.entries.pages import stored_entry
from relay.server.participants.schemas import Deadline
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.work.councils import state
from relay.server.work.rounds import close, rules
from relay.server.work.rounds import view as rounds
from relay.shared.errors import Code, Refusal

_POSTPONE = Sql("""
    UPDATE revisions SET deadline_at = :deadline_at, due_at = :deadline_at
    WHERE round_id = :round_id AND revision = :revision
""")


async def queued(db: Db, credential: bytes, room_id: str, session_id: str, entry_id: int) -> Deadline:
    """The round's time starts again, within what its members would need in turn, and one turn more."""
    room = await lock_as_member(db, credential, room_id)
    await require_own(db, room_id, await require_member(db, credential, room_id), {session_id})
    round = await rounds.get(db, room_id, (await stored_entry(db, room_id, entry_id))["thread_id"])
    now = await NOW.value(db)
    is_open = entry_id in (round["entry_id"], round["round_id"]) and not rules.is_overdue(round, now)
    if not (is_open and rules.is_owed_by(round, session_id)):
        raise Refusal(Code.CONFLICT, "Only one who still owes an answer to an open round can queue for it.")
    asked_at = (await stored_entry(db, room_id, round["entry_id"]))["created_at"]
    time = round["deadline_seconds"] * 1000
    deadline_at = min(now, asked_at + len(round["members"]) * time) + time
    if deadline_at <= round["deadline_at"]:
        return {"deadline_at": round["deadline_at"]}
    await _POSTPONE.run(db, **close.key(round), deadline_at=deadline_at)
    await changes.record(room, "round", round["round_id"])
    if council_id := round.get("council_id"):
        await state.look_again(room, await state.get(db, room_id, council_id), deadline_at)
    return {"deadline_at": deadline_at}
