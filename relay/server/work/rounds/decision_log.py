"""The decision on a round. It is an entry, so it is searched, exported and redacted as one."""

from collections.abc import Sequence
from dataclasses import replace

from relay.server.access.key_credential import may_moderate
from relay.server.access.rooms.access import lock_as_member, require_member
from relay.server.messages.entries import changes, events, text
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.entries.rules import Placement
from relay.server.messages.entries.store import Draft, append
from relay.server.messages.history import search
from relay.server.messages.history.operations import chosen
from relay.server.messages.history.schemas import NamedEntry, SearchQuery
from relay.server.messages.outbox import enqueue
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.moderation.roles import describe
from relay.server.work.rounds import close, convene, old_entries, prose, rules, view
from relay.server.work.rounds.schemas import Deciding, Decision, DecisionPage, DecisionsQuery, Round

_ROLE = "decision"

_RECORD = Sql("""
    INSERT INTO decisions (room_id, entry_id, round_id, revision, length)
    VALUES (:room_id, :entry_id, :round_id, :revision, :length)
""")
_BEFORE = Sql("""
    SELECT entry_id FROM decisions WHERE room_id = :room_id AND entry_id < :before
    ORDER BY entry_id DESC LIMIT :rows
""")
_DETAILS = Sql("""
    SELECT decision.*, (SELECT title FROM entries WHERE room_id = :room_id AND entry_id = decision.round_id),
        entry_id < (SELECT max(entry_id) FROM decisions WHERE round_id = decision.round_id) AS superseded
    FROM decisions decision WHERE room_id = :room_id AND entry_id = ANY (:entry_ids)
""")


async def decide(db: Db, credential: bytes, room_id: str, round_id: int, request: Deciding) -> Round:
    text.check_text("decision", request.decision, text.CONTENT_BYTES)
    said = prose.decision(request.decision, request.dissent)
    text.check_text("decision with its dissent", said.text, text.CONTENT_BYTES)
    room = await lock_as_member(db, credential, room_id, to_store=True)
    draft = await convene.prepare(room, credential, request, round_id, content=said.text)
    if isinstance(draft, Draft):
        round = await view.get(db, room_id, round_id)
        moderators = (await describe(db, room_id))["moderators"]
        moderates = may_moderate(credential) and draft.author.machine_id in moderators
        rules.check_may_decide(round, draft.author.machine_id, request.session_id, moderates)
        post = replace(draft.post, role=_ROLE).worded(
            said, {"type": "round.decided", "revision": round["revision"]}
        )
        entry = await append(replace(draft, post=post, placement=Placement(round_id)))
        length = len(prose.decision(request.decision, None).text)
        await _RECORD.run(db, room_id=room_id, entry_id=entry["entry_id"], **close.key(round), length=length)
        await changes.record(room, "round", round_id)
        await enqueue.event(room, "round.decided", entry["entry_id"])
    return await view.get(db, room_id, round_id)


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
        found.append(decision)
    return found


async def page(db: Db, credential: bytes, room_id: str, query: DecisionsQuery) -> DecisionPage:
    entries: Sequence[NamedEntry]
    if query.q is None:
        await require_member(db, credential, room_id)
        rows = await _BEFORE.rows(db, room_id=room_id, before=query.before, rows=query.limit + 1)
        entries = await chosen(db, room_id, [row[0] for row in rows])
        more = len(entries) < len(rows)
    else:
        wanted = SearchQuery.model_construct(None, **vars(query))
        entries, more = (await search.find(db, credential, room_id, wanted, _ROLE)).entries, False

    def wrap(decisions: list[Decision], has_more: bool) -> DecisionPage:
        return {"entries": decisions, "has_more": has_more or more}

    return wrap(*fit(await of_entries(db, room_id, entries), query.limit, wrap))
