"""Finding a phrase by its pairs of neighbouring words.

The index has no positions, so a phrase of common words would read every entry that has them all. A job adds
each entry's pairs to its words, through the room's `paired_through`. Pairs double the work of indexing, so no
publish makes them, and a room gets them only for its full shelves, when a phrase is sought there.
"""

import re
from itertools import pairwise

from relay.server.messages.entries.words import SHELF_ENTRIES, label
from relay.server.platform.db import disk
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs.queue import Job
from relay.shared.errors import Refusal

_ENTRIES = 1000
_BYTES = 200_000
# A pair only narrows a search, so its words may be cut.
_LETTERS = 12
# On an entry that has pairs, so that whatever indexes it again makes them again.
_LABEL = label("index", "pairs")
IS_PAIRED = f"'{_LABEL}' = ANY (tsvector_to_array(words))"
# Of `room`.
FIRST_UNPAIRED = f"""coalesce(
    (
        SELECT shelf FROM entries WHERE room_id = room.room_id AND entry_id > room.paired_through
        ORDER BY entry_id LIMIT 1
    ), room.appended / {SHELF_ENTRIES}
)"""

_PHRASE = re.compile(r"'[^']+'(?: <-> '[^']+')+")
# Postgres's parser may take a word apart, which puts a group inside a phrase.
_NESTED = re.compile(r"> [(!]|\) <|<\d")


def is_pair(word: str) -> str:
    return f"strpos({word}, ' ') > 0"


def paired(vector: str) -> str:
    """A tsvector with its pairs. Every word past the last position has that one, hence the range."""
    return f"""{vector} || array_to_tsvector(ARRAY(
        SELECT pair FROM (
            SELECT first_value(word) OVER (ORDER BY place RANGE BETWEEN 1 PRECEDING AND 1 PRECEDING)
                || ' ' || word AS pair
            FROM (
                SELECT left(lexeme, {_LETTERS}) AS word, unnest(positions) AS place FROM unnest({vector})
            ) placed
        ) neighbours WHERE pair IS NOT NULL
    ) || CAST('{_LABEL}' AS text))"""


def by_pairs(wanted: str) -> str:
    """The text of a tsquery for the index. Of entries that have pairs, it finds all that `wanted` does."""

    def narrowed(phrase: re.Match[str]) -> str:
        found = [each[1:-1][:_LETTERS] for each in phrase[0].split(" <-> ")]
        pairs = dict.fromkeys(f"'{first} {second}'" for first, second in pairwise(found))
        # The lists of common words are long to read. But what is excluded must be the very phrase.
        return f"({' & '.join([phrase[0], *pairs] if '!' in wanted else pairs)})"

    return wanted if _NESTED.search(wanted) else _PHRASE.sub(narrowed, wanted)


_PROGRESS = Sql(f"""
    SELECT paired_through, appended / {SHELF_ENTRIES} FROM rooms
    WHERE room_id = :room_id AND deleted_at IS NULL
""")
_NEXT = Sql(f"""
    SELECT array_agg(entry_id) FROM (
        SELECT entry_id, shelf, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS before FROM (
            SELECT entry_id, shelf, octet_length(content) AS size FROM entries
            WHERE room_id = :room_id AND entry_id > :after ORDER BY entry_id LIMIT {_ENTRIES}
        ) next
    ) counted
    WHERE before < {_BYTES} AND shelf < :open_shelf
""")
# It needs no room's lock: what another commits first is seen when the row is locked.
_PAIR = Sql(f"""
    UPDATE entries SET words = {paired("words")}
    WHERE room_id = :room_id AND entry_id = :entry_id
""")
_ADVANCE = Sql("UPDATE rooms SET paired_through = :through WHERE room_id = :room_id")


async def pair_more(db: Db, job: Job) -> bool:
    room_id = job.subject
    if not (progress := await _PROGRESS.row(db, room_id=room_id)):
        return False
    after, open_shelf = progress
    if job.position > after:
        # In a piece of its own, so that no publish waits while entries are written.
        await _ADVANCE.run(db, room_id=room_id, through=job.position)
        return True
    try:
        disk.check_room(disk.Use.ENTRIES)
    except Refusal:
        return False
    if entry_ids := await _NEXT.value(db, room_id=room_id, after=after, open_shelf=open_shelf):
        # For a list of ids, Postgres 15 would plan to read the whole room.
        await _PAIR.run_each(db, [{"room_id": room_id, "entry_id": each} for each in entry_ids])
        job.position = max(entry_ids)
    return bool(entry_ids)
