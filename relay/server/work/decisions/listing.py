"""A room's decisions in one list with the advice of its councils."""

from collections.abc import Sequence

from relay.server.access.rooms.access import require_member
from relay.server.messages.entries import words
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.history import search
from relay.server.messages.history.operations import chosen
from relay.server.messages.history.schemas import NamedEntry, SearchQuery
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.councils import answer_parts, attendance, moves, next_step, state
from relay.server.work.councils.cast import by_id
from relay.server.work.councils.tables import ADVISES
from relay.server.work.rounds import decision_log
from relay.server.work.rounds.schemas import Decision, DecisionPage, DecisionsQuery
from relay.shared.errors import Code, Refusal

# The brief has the rest.
_MOST_VOICES = 4
_ADVICE_CHARACTERS = 2000

_BEFORE = Sql(f"""
    (
        SELECT entry_id FROM decisions WHERE room_id = :room_id AND entry_id < :before
        ORDER BY entry_id DESC LIMIT :rows
    ) UNION ALL (
        SELECT ending_entry_id FROM councils council
        WHERE room_id = :room_id AND {ADVISES} AND ending_entry_id < :before AND {state.NOT_EXPIRED}
            AND (SELECT true FROM decisions WHERE round_id = council.council_id LIMIT 1) IS NULL
        ORDER BY ending_entry_id DESC LIMIT :rows
    )
""")
_ON_THREAD = Sql("""
    SELECT entry_id FROM decisions WHERE room_id = :room_id AND round_id = :thread_id AND entry_id < :before
    ORDER BY entry_id DESC LIMIT :rows
""")
_TEXT = Sql("SELECT title, content FROM entries WHERE room_id = :room_id AND entry_id = :entry_id")


async def page(db: Db, credential: bytes, room_id: str, query: DecisionsQuery) -> DecisionPage:
    entries: Sequence[NamedEntry]
    if query.thread_id and query.q is not None:
        raise Refusal(Code.INVALID_REQUEST, "Decisions are found by words or by thread. Give only one.")
    if query.q is None:
        await require_member(db, credential, room_id)
        span = {"room_id": room_id, "before": query.before, "rows": query.limit + 1}
        if query.thread_id:
            rows = await _ON_THREAD.rows(db, **span, thread_id=query.thread_id)
        else:
            rows = await _BEFORE.rows(db, **span)
        wanted = sorted((row[0] for row in rows), reverse=True)[: query.limit + 1]
        entries = await chosen(db, room_id, wanted)
        more = len(entries) < len(wanted)
    else:
        sought = SearchQuery.model_construct(None, **vars(query))
        entries, more = (await search.find(db, credential, room_id, sought, words.DECISION)).entries, False
    decided = {each["entry_id"]: each for each in await decision_log.of_entries(db, room_id, entries)}
    found = [decided.get(each["entry_id"]) or await _advice(db, room_id, each) for each in entries]

    def wrap(decisions: list[Decision], has_more: bool) -> DecisionPage:
        return {"entries": decisions, "has_more": has_more or more}

    return wrap(*fit([each for each in found if each], query.limit, wrap))


def _joined(said: Sequence[tuple[str, str]], count: int) -> str:
    text = "\n\n".join(f"{who}: {each}" if count > 1 else each for who, each in said if each)
    is_cut = len(text) > _ADVICE_CHARACTERS or (text and count > len(said))
    return text[:_ADVICE_CHARACTERS] + "… [The brief has the rest.]" if is_cut else text


async def _advice(db: Db, room_id: str, ending: NamedEntry) -> Decision | None:
    """It is read from the answers themselves, so a redaction shows in it."""
    council = await state.find(db, room_id, ending["thread_id"])
    if council is None or council.ending_entry_id != ending["entry_id"]:
        return None
    last = next_step.last_word(council.runs)
    finish = move if (move := last.made) and move.kind == "finish" else None
    answers = [(finish.session_id, finish.entry_id)] if finish else await attendance.answers_to(db, last)
    said = []
    for session_id, entry_id in answers[:_MOST_VOICES]:
        if row := await _TEXT.row(db, room_id=room_id, entry_id=entry_id):
            text = moves.text_of(row["content"]) if finish else row["content"]
            said.append((by_id(council.terms.cast, session_id).title[:80], answer_parts.of(text)))
    advice: Decision = {
        "entry_id": ending["entry_id"],
        "round_id": council.council_id,
        "council_id": council.council_id,
        "advice": True,
        "revision": 1,
        "title": await _TEXT.value(db, room_id=room_id, entry_id=council.council_id) or "Council",
        "decision": _joined([(who, each.recommendation) for who, each in said], len(answers))
        or "[no longer kept]",
        "author_title": said[0][0] if len(said) == 1 else ending["author_title"],
        "created_at": ending["created_at"],
        "superseded": False,
    }
    if dissent := _joined([(who, each.dissent) for who, each in said], len(answers)):
        advice["dissent"] = dissent
    return advice
