"""Entries that have some of a query's words, best first. A rare word counts for more than a common one.

Only the newest few are read for each word and for each number of words, so a large room adds little work.
"""

import math
from typing import NamedTuple

from relay.server.messages.history import search, search_query
from relay.server.messages.history.operations import chosen
from relay.server.messages.history.schemas import NamedEntry, SearchQuery
from relay.server.messages.history.search import Found, Scope
from relay.server.platform.db.sql import Db, Sql

_MOST_TERMS = 10
_NEWEST = 100

# Our own index keeps words such as "the", which Postgres's English leaves out.
_TERMS = Sql("""
    SELECT to_tsquery('relay_words', condition)::text, length(to_tsvector('english', typed)) > 0
    FROM unnest(CAST(:conditions AS text[]), CAST(:typed AS text[])) term (condition, typed)
""")
_ROOM = Sql("""
    SELECT entry_count, last_entry_id, (
        SELECT entry_id FROM entries WHERE room_id = :room_id ORDER BY entry_id LIMIT 1
    )
    FROM rooms WHERE room_id = :room_id
""")
_HELD = Sql("""
    WITH term AS MATERIALIZED (
        SELECT CAST(wanted AS tsquery) AS wanted, number - 1 AS number
        FROM unnest(CAST(:wanted AS text[])) WITH ORDINALITY given (wanted, number)
    )
    SELECT chosen, ARRAY(SELECT number FROM term WHERE words @@ wanted)
    FROM unnest(CAST(:entry_ids AS bigint[])) chosen,
        LATERAL (SELECT words FROM entries WHERE room_id = :room_id AND entry_id = chosen LIMIT 1) entry
""")


class Term(NamedTuple):
    typed: str
    # As the text of a tsquery.
    wanted: str
    weight: float


class Match(NamedTuple):
    entry_id: int
    # How much of the query it has, from 0 to 1.
    share: float
    missing: list[str]


class Ranking(NamedTuple):
    terms: list[Term]
    matches: list[Match]

    @property
    def stems(self) -> list[str]:
        return [stem for each in self.terms for stem in search.stems_of(each.wanted)]


def match_of(entry_id: int, terms: list[Term], held: list[int]) -> Match:
    share = sum(terms[at].weight for at in held) / sum(each.weight for each in terms)
    return Match(entry_id, share, [each.typed for at, each in enumerate(terms) if at not in held])


def _at_least_two(terms: list[str]) -> str:
    return " | ".join(f"{first} & ({' | '.join(terms[at + 1 :])})" for at, first in enumerate(terms[:-1]))


def _combined(terms: list[str]) -> list[str]:
    """What finds an old entry with several of the words, under newer ones that have fewer."""
    but_one = " | ".join(" & ".join(terms[:at] + terms[at + 1 :]) for at in range(len(terms)))
    return [" & ".join(terms), _at_least_two(terms), but_one][: max(0, len(terms) - 1)]


async def rank(db: Db, scope: Scope, typed: str) -> Ranking:
    sought, excluded = search_query.terms(typed)
    rows = await _TERMS.rows(db, conditions=[*sought, *excluded], typed=[*sought.values(), *excluded])
    unwanted = "".join(f" & !({wanted})" for wanted, _ in rows[len(sought) :] if wanted)
    found = [(word, *row) for word, row in zip(sought.values(), rows, strict=False) if row[0]]
    telling = [each for each in found if each[2]] or found
    words = list({f"({wanted})": word for word, wanted, _ in telling}.items())[:_MOST_TERMS]
    count, last, first = await _ROOM.one(db, room_id=scope.room_id)

    terms, common, candidates = [], [], set[int]()
    for wanted, word in words:
        ids = await scope.look(db, wanted + unwanted, _NEWEST)
        # How often a common word is used is judged by how far back its newest uses reach.
        uses = len(ids) if len(ids) < _NEWEST else _NEWEST * (last - first + 1) / max(1, last - ids[-1] + 1)
        terms.append(Term(word, wanted, 1 + math.log(1 + count / max(1, uses))))
        candidates.update(ids)
        # Every entry with a rarer word is a candidate already.
        common += [wanted] * (len(ids) == _NEWEST)
    for wanted in _combined(common):
        candidates.update(await scope.look(db, f"({wanted}){unwanted}", _NEWEST))
    held = await _HELD.rows(
        db, room_id=scope.room_id, entry_ids=list(candidates), wanted=[each.wanted for each in terms]
    )
    matches = [match_of(entry_id, terms, numbers) for entry_id, numbers in held if numbers]
    return Ranking(terms, sorted(matches, key=lambda each: (-each.share, -each.entry_id)))


async def best(db: Db, credential: bytes, room_id: str, query: SearchQuery) -> tuple[Found, dict[int, Match]]:
    ranking = await rank(db, await search.scope_of(db, credential, room_id, query), query.q)
    matches = {each.entry_id: each for each in ranking.matches[: query.limit]}
    entries = dict[int, NamedEntry]()
    # They come newest first, and no more than fit in an answer, so long ones take several reads.
    left = list(matches)
    while read := await chosen(db, room_id, left):
        entries |= {each["entry_id"]: each for each in read if "redacted" not in each}
        left = [each for each in left if each < read[-1]["entry_id"]]
    return Found([entries[each] for each in matches if each in entries], ranking.stems), matches
