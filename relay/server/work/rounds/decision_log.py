"""The decision on a thread of any kind. It is an entry, so it is searched, exported and redacted as one."""

from collections.abc import Sequence
from dataclasses import replace

from relay.server.access.rooms.access import lock_as_member
from relay.server.messages.entries import changes, events, text, words
from relay.server.messages.entries.rules import Placement
from relay.server.messages.entries.schemas import Entry
from relay.server.messages.entries.store import Draft, append
from relay.server.messages.history.schemas import NamedEntry
from relay.server.messages.outbox import enqueue
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.moderation.roles import moderates
from relay.server.work.rounds import convene, old_entries, prose, rules, view
from relay.server.work.rounds.schemas import Deciding, Decision, Round

_RECORD = Sql("""
    INSERT INTO decisions (room_id, entry_id, round_id, revision, length)
    VALUES (:room_id, :entry_id, :round_id, :revision, :length)
""")
_DETAILS = Sql("""
    SELECT decision.*, (SELECT title FROM entries WHERE room_id = :room_id AND entry_id = decision.round_id),
        entry_id < (SELECT max(entry_id) FROM decisions WHERE round_id = decision.round_id) AS superseded,
        (SELECT council_id FROM councils WHERE room_id = :room_id AND council_id = decision.round_id),
        (SELECT true FROM rounds WHERE room_id = :room_id AND round_id = decision.round_id) AS on_round
    FROM decisions decision WHERE room_id = :room_id AND entry_id = ANY (:entry_ids)
""")


async def decide(db: Db, credential: bytes, room_id: str, round_id: int, request: Deciding) -> Round:
    if isinstance(draft := await prepare(db, credential, room_id, round_id, request), Draft):
        await on_round(draft, credential, round_id, request)
    return await view.get(db, room_id, round_id)


async def on_round(draft: Draft, credential: bytes, round_id: int, request: Deciding) -> int:
    round = await view.get(draft.room.db, draft.room.room_id, round_id)
    may = await moderates(draft, credential)
    rules.check_may_decide(round, draft.author.machine_id, request.session_id, may)
    await changes.record(draft.room, "round", round_id)
    return await record(draft, round_id, round["revision"], request)


async def prepare(
    db: Db, credential: bytes, room_id: str, thread_id: int, request: Deciding
) -> Draft | Entry:
    """The entry, if an earlier try has stored it."""
    text.check_text("decision", request.decision, text.CONTENT_BYTES)
    said = prose.decision(request.decision, request.dissent)
    text.check_text("decision with its dissent", said.text, text.CONTENT_BYTES)
    room = await lock_as_member(db, credential, room_id, to_store=True)
    return await convene.prepare(room, credential, request, thread_id, content=said.text)


async def record(draft: Draft, thread_id: int, revision: int, request: Deciding) -> int:
    room, said = draft.room, prose.decision(request.decision, request.dissent)
    post = replace(draft.post, role=words.DECISION).worded(
        said, {"type": "round.decided", "revision": revision}
    )
    entry_id = (await append(replace(draft, post=post, placement=Placement(thread_id))))["entry_id"]
    length = len(prose.decision(request.decision, None).text)
    await _RECORD.run(
        room.db, room_id=room.room_id, entry_id=entry_id, round_id=thread_id, revision=revision, length=length
    )
    await enqueue.event(room, "round.decided", entry_id)
    return entry_id


def _decision_and_dissent(entry: NamedEntry, length: int) -> tuple[str, str | None]:
    if "redacted" not in entry and "event" not in entry:
        return old_entries.decision_and_dissent(entry["content"], length)
    said = events.marked(entry["content"], entry.get("event"))
    return said.part("decision") or said.text, said.part("dissent")


async def of_entries(db: Db, room_id: str, entries: Sequence[NamedEntry]) -> list[Decision]:
    rows = await _DETAILS.rows(db, room_id=room_id, entry_ids=[entry["entry_id"] for entry in entries])
    details, found = {row["entry_id"]: row for row in rows}, []
    for entry in entries:
        if (row := details.get(entry["entry_id"])) is None:
            continue
        decided, dissent = _decision_and_dissent(entry, row["length"])
        decision: Decision = {
            "entry_id": entry["entry_id"],
            "round_id": row["round_id"],
            "revision": row["revision"],
            "title": row["title"],
            "decision": decided,
            "author_title": entry["author_title"],
            "created_at": entry["created_at"],
            "superseded": row["superseded"],
        }
        if dissent:
            decision["dissent"] = dissent
        if row["council_id"]:
            decision["council_id"] = row["council_id"]
        elif not row["on_round"]:
            decision["on_thread"] = True
        found.append(decision)
    return found
