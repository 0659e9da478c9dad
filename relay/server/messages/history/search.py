"""Full-text search, newest first. `relay.server.messages.entries.words` says how entries are indexed."""

import re
import time
from typing import NamedTuple

import asyncpg

from relay.server.access.presence.display_name import full_name
from relay.server.access.rooms.access import require_member
from relay.server.messages.entries import phrase_index, words
from relay.server.messages.history import search_query
from relay.server.messages.history.operations import chosen, end_before, first_at
from relay.server.messages.history.schemas import NamedEntry, SearchQuery
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Kind
from relay.server.platform.shapes import MAX_INTEGER
from relay.shared.errors import Code, Refusal

# The index of words is read only by a bitmap scan, which our connections otherwise avoid.
PLANNING = "SET LOCAL enable_bitmapscan = on; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"

# A look reads every match on its shelves, which for a common word is all their entries.
_MOST_SHELVES = 8
# Within a request's deadline, so that a slow search is not taken for an outage.
_MOST_MILLISECONDS = 3000

_MEMBERS = Sql(
    "SELECT machine_id, name FROM members JOIN machines USING (machine_id) WHERE room_id = :room_id"
)
_WITHIN = "FROM entries WHERE room_id = :room_id AND entry_id >= :low AND entry_id < :high"
_SCOPE = Sql(f"""
    SELECT to_tsquery('relay_words', :typed)::text AS wanted,
        (SELECT shelf {_WITHIN} ORDER BY entry_id DESC LIMIT 1) AS newest,
        (SELECT shelf {_WITHIN} ORDER BY entry_id LIMIT 1) AS oldest,
        has_rounds, tenant_id, {phrase_index.FIRST_UNPAIRED}
    FROM rooms room WHERE room_id = :room_id
""")
# Postgres skips ahead from one condition on the index to the next, but reads a single condition's rarest word
# through the whole table. So the shelves are a condition of their own, and the first, which leads the scan.
# Pairs may lie apart, so a phrase is tried too, by a function that the index does not serve.
# `+ 0` keeps the planner from walking the log by id instead.
_MATCHES = Sql(f"""
    SELECT found.entry_id FROM (
        SELECT CAST(CASE WHEN newest < :unpaired THEN :by_pairs ELSE :wanted END AS tsquery) AS sought,
            CAST(nullif(:wanted, :by_pairs) AS tsquery) AS exact, (
            SELECT CAST(string_agg({words.shelf_label("number")}, ' | ') AS tsquery)
            FROM generate_series(oldest, newest) number
        ) AS shelves
        FROM unnest(CAST(:newest AS integer[]), CAST(:oldest AS integer[])) stretch (newest, oldest) OFFSET 0
    ) look, LATERAL (
        SELECT entry_id FROM entries WHERE words @@ shelves AND words @@ sought
            AND ts_match_vq(words, exact) IS NOT false
            AND entry_id + 0 >= :low AND entry_id + 0 < :high AND created_at >= :since AND created_at < :until
            AND (:frames OR in_step IS DISTINCT FROM 'frame')
        ORDER BY entry_id + 0 DESC LIMIT :rows
    ) found
    LIMIT :rows
""")


class Found(NamedTuple):
    # One more than the query's limit, if there are more.
    entries: list[NamedEntry]
    stems: list[str]


def _stretches(newest: int, oldest: int, unpaired: int) -> dict[str, list[int]]:
    """Shelves to read together. Each look opens every word's list again, so later looks are wider.

    No stretch has shelves both with pairs and without.
    """
    firsts, width = [], 1
    while newest >= oldest:
        firsts.append(newest)
        newest = max(newest - width, unpaired - 1) if newest >= unpaired else newest - width
        width = min(width * 2, _MOST_SHELVES)
    return {"newest": firsts, "oldest": [first + 1 for first in firsts[1:]] + [oldest]}


async def _filters(db: Db, room_id: str, query: SearchQuery, role: str | None) -> list[str]:
    filters = [words.label(facet, value) for facet, value in (("kind", query.kind), ("role", role)) if value]
    if query.author:
        named = words.label("author", query.author)
        members = await _MEMBERS.rows(db, room_id=room_id)
        machines = [
            words.label("author", each) for each, name in members if words.label("author", name) == named
        ]
        # As an author is shown: MACHINE/NAME.
        in_full = [
            f"{words.label('author', each)} & {words.label('author', query.author[len(start) :])}"
            for each, name in members
            if query.author.casefold().startswith((start := full_name(name, "")).casefold())
        ]
        filters.append(f"({' | '.join([named, *machines, *in_full])})")
    return filters


def stems_of(wanted: str) -> list[str]:
    return re.findall(r"(?<!!)'(\w+)'", wanted)


class Scope(NamedTuple):
    """Where one search looks, however often it does."""

    room_id: str
    # The query as the text of a tsquery. Empty if it can find nothing.
    wanted: str
    has_rounds: bool
    filters: list[str]
    values: dict[str, object]
    ends_at: float

    async def look(self, db: Db, wanted: str, rows: int, *, frames: bool = False) -> list[int]:
        """The newest entries that match the text of a tsquery."""
        if not self.wanted:
            return []
        filtered = " & ".join([f"({wanted})", *self.filters])
        sought = {"wanted": filtered, "by_pairs": phrase_index.by_pairs(filtered)}
        milliseconds = max(1, int((self.ends_at - time.monotonic()) * 1000))
        try:
            async with db.transaction():
                await db.execute(f"{PLANNING}; SET LOCAL statement_timeout = {milliseconds}")
                found = await _MATCHES.rows(db, **self.values, **sought, rows=rows, frames=frames)
        except asyncpg.QueryCanceledError:
            message = "That search takes too long. Add a rarer word, or narrow it with since or until."
            raise Refusal(Code.ROOMS_UNAVAILABLE, message, retry_after=5) from None
        return [row[0] for row in found]


async def scope_of(
    db: Db, credential: bytes, room_id: str, query: SearchQuery, role: str | None = None
) -> Scope:
    await require_member(db, credential, room_id)
    typed = search_query.text_query(query.q)
    span = {"room_id": room_id, "low": 0, "high": query.before, "since": 0, "until": MAX_INTEGER}
    if query.since is not None:
        span |= {"since": query.since, "low": await first_at(db, room_id, query.since)}
    if query.until is not None:
        span |= {"until": query.until, "high": min(query.before, await end_before(db, room_id, query.until))}
    scope = await _SCOPE.row(db, **span, typed=typed)
    if scope is None or scope["newest"] is None:
        return Scope(room_id, "", False, [], {}, 0)
    wanted, newest, oldest, has_rounds, tenant_id, unpaired = scope
    if unpaired < newest and phrase_index.by_pairs(wanted) != wanted:
        await queue.suggest(db, Kind.PAIR_WORDS, tenant_id, room_id)
    shelves = _stretches(newest, oldest, unpaired)
    filters, ends_at = await _filters(db, room_id, query, role), time.monotonic() + _MOST_MILLISECONDS / 1000
    return Scope(room_id, wanted, has_rounds, filters, {**span, **shelves, "unpaired": unpaired}, ends_at)


async def find(db: Db, credential: bytes, room_id: str, query: SearchQuery, role: str | None = None) -> Found:
    scope = await scope_of(db, credential, room_id, query, role)
    found = await scope.look(db, scope.wanted, query.limit + 1)
    # An agenda's own prompts and lenses are nowhere but in its steps' questions.
    if not found and scope.has_rounds and role is None:
        found = await scope.look(db, scope.wanted, query.limit + 1, frames=True)
    # One may have been redacted since the index was read.
    entries = [entry for entry in await chosen(db, room_id, found) if "redacted" not in entry]
    return Found(entries, stems_of(scope.wanted))
