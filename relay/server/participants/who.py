"""Who has written or worked on a subject, with the evidence, and whether they would hear a ping now."""

from collections import defaultdict
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, cast

from pydantic import Field

from relay.server.access.presence import display_name, roster
from relay.server.access.presence.schemas import About, AwaySince, DisplayName, Participant
from relay.server.messages.entries import events, words
from relay.server.messages.history import search, search_query, search_ranking
from relay.server.messages.history.schemas import Missing, SearchQuery
from relay.server.messages.history.search_queue import search_turn
from relay.server.messages.history.search_ranking import Match, Ranking
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import process_pool
from relay.server.platform.requester import Requester
from relay.server.platform.shapes import Answer, Digits, EntryId, Id, Input, Natural

How = Literal["task", "answered", "wrote", "asked", "about"]

_WEIGHTS: dict[How, float] = {"task": 1.5, "answered": 1.1, "wrote": 1, "about": 0.9, "asked": 0.4}
_MOST_EVIDENCE = 3
_MOST_MATCHES = 400
_MOST_DEEDS = 16


class WhoQuery(Input):
    q: Annotated[str, Field(max_length=500, description="The subject. Not all of its words are needed.")]
    limit: Digits[Annotated[int, Field(ge=1, le=20)]] = 5


class Evidence(Answer):
    """A task that it worked on, a question that it answered, its own entry, or what it says it is for."""

    how: How
    snippet: Annotated[
        str, Field(description="Of the entry that has the words: for an answer, the question.")
    ]
    entry_id: NotRequired[EntryId]
    thread_id: NotRequired[EntryId]
    created_at: NotRequired[Natural]
    missing: NotRequired[Missing]


class Contributor(Answer):
    session_id: Id
    title: str
    display_name: DisplayName
    about: NotRequired[About]
    attention: Annotated[
        Literal["listening", "working", "away", "gone"], Field(description="`gone` is not in the room now.")
    ]
    away_since: NotRequired[AwaySince]
    would_hear: bool
    evidence: Annotated[list[Evidence], Field(description="The best three, each of another thread.")]


class Contributors(Answer):
    """Best first."""

    entries: list[Contributor]


class _Credit(NamedTuple):
    score: float
    how: How
    match: Match
    thread_id: int


def _entry(entry_id: str) -> str:
    return f"SELECT * FROM entries WHERE room_id = :room_id AND entry_id = {entry_id} LIMIT 1"


_EVENTS = "FROM entry_events WHERE room_id = :room_id AND thread_id = entry.thread_id"
# Work on a task is told by its entries, so that of one who dropped it or crashed counts too.
_CREDITS = Sql(f"""
    SELECT chosen, entry.thread_id, how, deed.author_session_id, deed.author_title,
        (SELECT name FROM machines WHERE machine_id = deed.author_machine_id)
    FROM unnest(CAST(:entry_ids AS bigint[])) chosen, LATERAL ({_entry("chosen")}) entry, LATERAL (
        SELECT coalesce((SELECT facts->>'type' {_EVENTS} AND entry_id = chosen), '') AS type OFFSET 0
    ) event, LATERAL (
        SELECT CASE WHEN entry.reply_required OR type IN ('task.added', 'task.offered', 'council.asked')
            THEN 'asked' ELSE 'wrote' END AS how, chosen AS deed_id
        UNION ALL (
            SELECT 'answered', reply_entry_id FROM deliveries
            WHERE room_id = :room_id AND entry_id = chosen AND reply_entry_id > 0
                AND entry.reply_required AND NOT starts_with(type, 'task.')
            LIMIT {_MOST_DEEDS}
        ) UNION ALL (
            SELECT 'task', entry_id {_EVENTS} AND type = 'task.added'
                AND facts->>'type' IN ('task.taken', 'task.blocked', 'task.finished')
            ORDER BY entry_id DESC LIMIT {_MOST_DEEDS}
        )
    ) credit, LATERAL ({_entry("deed_id")}) deed
    WHERE deed.author_machine_id IS NOT NULL AND deed.redacted_at IS NULL
""")
_ABOUT = Sql("""
    SELECT ARRAY(
        SELECT number - 1 FROM unnest(CAST(:wanted AS text[])) WITH ORDINALITY term (wanted, number)
        WHERE to_tsvector('relay_words', about) @@ CAST(wanted AS tsquery)
    )
    FROM unnest(CAST(:abouts AS text[])) about
""")
_TEXTS = Sql(f"""
    SELECT entry_id, created_at, content, {events.OF_ENTRY} AS event
    FROM unnest(CAST(:entry_ids AS bigint[])) chosen, LATERAL ({_entry("chosen")}) entry
""")


def _credit(how: How, match: Match, thread_id: int) -> _Credit:
    return _Credit(_WEIGHTS[how] * match.share**2, how, match, thread_id)


def _best(credits: list[_Credit]) -> list[_Credit]:
    by_thread: dict[int, _Credit] = {}
    for each in sorted(credits, key=lambda each: (-each.score, -each.match.entry_id)):
        by_thread.setdefault(each.thread_id, each)
    return list(by_thread.values())[:_MOST_EVIDENCE]


def _standing(best: list[_Credit]) -> tuple[float, int]:
    """Further evidence counts for less and less, so that talking a lot does not outrank knowing."""
    return sum(each.score / 3**at for at, each in enumerate(best)), best[0].match.entry_id


async def _credits(
    db: Db, room_id: str, ranking: Ranking, present: dict[str, Participant]
) -> tuple[dict[str, list[_Credit]], dict[str, dict[str, str]]]:
    """By session: what speaks for it, and the names under which it did that."""
    credits, names = defaultdict[str, list[_Credit]](list), {}
    matches = {each.entry_id: each for each in ranking.matches[:_MOST_MATCHES]}
    for row in await _CREDITS.rows(db, room_id=room_id, entry_ids=sorted(matches)):
        entry_id, thread_id, how, session_id, title, machine_name = row
        credits[session_id].append(_credit(how, matches[entry_id], thread_id))
        names[session_id] = {"session_id": session_id, "title": title, "machine_name": machine_name}
    abouts = {key: words.indexed(None, each["about"]) for key, each in present.items() if "about" in each}
    rows = await _ABOUT.rows(db, wanted=[each.wanted for each in ranking.terms], abouts=list(abouts.values()))
    for session_id, (held,) in zip(abouts, rows, strict=True):
        if held:
            credits[session_id].append(_credit("about", search_ranking.match_of(0, ranking.terms, held), 0))
    return credits, names


async def _find(
    db: Db, credential: bytes, room_id: str, query: WhoQuery
) -> tuple[list[Contributor], list[str]]:
    """Each snippet is still its whole text. The stems come with them."""
    scope = await search.scope_of(db, credential, room_id, SearchQuery.model_construct(q=query.q))
    ranking = await search_ranking.rank(db, scope, query.q)
    present = {
        each["session_id"]: each for each in (await roster.participants(db, credential, room_id))["sessions"]
    }
    credits, names = await _credits(db, room_id, ranking, present)
    best = {session_id: _best(each) for session_id, each in credits.items()}
    first = sorted(best, key=lambda each: (_standing(best[each]), each), reverse=True)[: query.limit]
    ids = list({credit.match.entry_id for each in first for credit in best[each]})
    texts = {row["entry_id"]: row for row in await _TEXTS.rows(db, room_id=room_id, entry_ids=ids)}
    shown = display_name.of_sessions(list({**names, **present}.values()))
    found = []
    for session_id in first:
        known: dict[str, Any] = dict(present.get(session_id) or {**names[session_id], "attention": "gone"})
        evidence: list[Evidence] = []
        for credit in best[session_id]:
            item: Evidence = {"how": credit.how, "snippet": known.get("about", "")}
            if row := texts.get(credit.match.entry_id):
                item["snippet"] = events.before_directions(row["content"], row["event"])
                item["created_at"] = row["created_at"]
                item["entry_id"], item["thread_id"] = row["entry_id"], credit.thread_id
            if credit.match.missing:
                item["missing"] = credit.match.missing
            evidence.append(item)
        hears = known["attention"] in ("listening", "working")
        known |= {"display_name": shown[session_id], "would_hear": hears, "evidence": evidence}
        found.append(
            cast(Contributor, {key: known[key] for key in Contributor.__annotations__ if key in known})
        )
    return found, ranking.stems


async def who(requester: Requester, room_id: str, query: WhoQuery) -> Contributors:
    async with search_turn(requester):
        found, stems = await requester.read(_find, requester.credential, room_id, query)
    if evidence := [item for each in found for item in each["evidence"]]:
        texts = [item["snippet"] for item in evidence]
        snippets = await process_pool.run(requester.lane, search_query.snippets, texts, query.q, stems)
        for item, snippet in zip(evidence, snippets, strict=True):
            item["snippet"] = snippet
    return {"entries": found}
