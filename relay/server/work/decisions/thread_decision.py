"""Deciding on any thread. A round or a council keeps its own rules of who may, and when."""

from relay.server.access.rooms.access import lock_as_member
from relay.server.messages.entries import validate
from relay.server.messages.entries.pages import no_such_entry
from relay.server.messages.entries.store import Draft
from relay.server.messages.history.operations import chosen
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.councils import state as councils
from relay.server.work.decisions import council_decision
from relay.server.work.moderation.roles import is_person_or_moderator
from relay.server.work.rounds import decision_log
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Deciding, Decision
from relay.shared.errors import Code, Refusal

_THREAD = Sql("""
    SELECT thread_id, (
        SELECT author_session_id FROM entries WHERE room_id = :room_id AND entry_id = entry.thread_id
    )
    FROM entries entry WHERE room_id = :room_id AND entry_id = :entry_id
        AND NOT (SELECT expired FROM threads WHERE room_id = :room_id AND thread_id = entry.thread_id)
""")


async def decide(db: Db, credential: bytes, room_id: str, entry_id: int, request: Deciding) -> Decision:
    await lock_as_member(db, credential, room_id, to_store=True)
    if (thread := await _THREAD.row(db, room_id=room_id, entry_id=entry_id)) is None:
        raise no_such_entry()
    thread_id, began_it = thread
    draft = await decision_log.prepare(db, credential, room_id, thread_id, request)
    if not isinstance(draft, Draft):
        decided = draft["entry_id"]
    elif await councils.find(db, room_id, thread_id):
        decided = await council_decision.on_council(draft, credential, thread_id, request)
    elif await rounds.find(db, room_id, thread_id):
        decided = await decision_log.on_round(draft, credential, thread_id, request)
    elif began_it == request.session_id or await is_person_or_moderator(draft, credential):
        decided = await decision_log.record(draft, thread_id, 1, request)
    else:
        raise Refusal(
            Code.FORBIDDEN, "Only whoever began this thread, a person or a moderator may decide it."
        )
    if not (found := await decision_log.of_entries(db, room_id, await chosen(db, room_id, [decided]))):
        raise validate.key_used_otherwise()
    return found[0]
