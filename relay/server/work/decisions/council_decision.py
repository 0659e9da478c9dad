"""Deciding on a council, which takes its advice off the list."""

from relay.server.messages.entries import changes, words
from relay.server.messages.entries.store import Draft
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.councils import state, view
from relay.server.work.councils.schemas import CouncilView
from relay.server.work.moderation.roles import moderates
from relay.server.work.rounds import decision_log, rules
from relay.server.work.rounds.schemas import Deciding
from relay.shared.errors import Code, Refusal

_UNLABEL = Sql("""
    UPDATE entries SET words = ts_delete(words, CAST(:label AS text))
    WHERE room_id = :room_id AND entry_id = :entry_id
""")


async def decide(db: Db, credential: bytes, room_id: str, council_id: int, request: Deciding) -> CouncilView:
    if isinstance(draft := await decision_log.prepare(db, credential, room_id, council_id, request), Draft):
        await on_council(draft, credential, council_id, request)
    return await view.view(db, await state.get(db, room_id, council_id))


async def on_council(draft: Draft, credential: bytes, council_id: int, request: Deciding) -> int:
    db, room_id = draft.room.db, draft.room.room_id
    council = await view.view(db, await state.get(db, room_id, council_id))
    if council["state"] == "running":
        raise Refusal(Code.CONFLICT, "This council is still running. Wait for its end, or cancel it.")
    if not rules.may_decide(
        council, draft.author.machine_id, request.session_id, await moderates(draft, credential)
    ):
        message = "Only this council's convener may decide it, or a moderator once the convener is gone."
        raise Refusal(Code.FORBIDDEN, message)
    entry_id = await decision_log.record(draft, council_id, 1, request)
    label = words.label("role", words.DECISION)
    await _UNLABEL.run(db, room_id=room_id, entry_id=council["ending_entry_id"], label=label)
    await changes.record(draft.room, "council")
    return entry_id
