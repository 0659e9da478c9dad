"""Giving stored entries the words that search finds them by, a few at a time.

A room's `indexed_through` says how far its log has today's words, and has had its times noted. An append
moves it on only from the log's end. So after a migration or a change of stemmer it stays behind, until a
job has gone through the entries.
"""

from collections.abc import Sequence

from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.access.rooms.tables import STEMMER
from relay.server.messages.entries import phrase_index, words
from relay.server.messages.entries.text import title_from
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.jobs import process_pool, queue
from relay.server.platform.jobs.queue import Job, Kind

_ENTRIES = 200
_BYTES = 50_000
_LANE = "jobs"

_NEXT = Sql(f"""
    SELECT entry_id, created_at, title, content FROM (
        SELECT *, sum(octet_length(content)) OVER (ROWS UNBOUNDED PRECEDING) - octet_length(content) AS before
        FROM (
            SELECT entry_id, created_at, title, content FROM entries
            WHERE room_id = :room_id AND entry_id > :after AND entry_id <= :until
            ORDER BY entry_id LIMIT {_ENTRIES}
        ) next
    ) counted
    WHERE before < {_BYTES}
""")
_STORED = "SELECT word FROM unnest(tsvector_to_array(words)) word"
_LABELS = f"ARRAY({_STORED} WHERE starts_with(word, '='))"
LABELS_ALONE = f"array_to_tsvector({_LABELS})"
# It needs no room's lock: a redaction that commits first is seen when the row is locked. The labels stay.
_INDEX = Sql(f"""
    UPDATE entries
    SET words = CASE WHEN redacted_at IS NULL THEN (
        SELECT CASE WHEN {phrase_index.IS_PAIRED} THEN {phrase_index.paired("fresh")} ELSE fresh END
        FROM to_tsvector('relay_words', :words) fresh
    ) || {LABELS_ALONE} END
    WHERE room_id = :room_id AND entry_id = :entry_id AND content = :content
""")
# Most old entries have the right words, and to write them again would double the table and its index.
_OUTDATED = Sql(f"""
    SELECT id FROM unnest(CAST(:entry_ids AS bigint[]), CAST(:texts AS text[])) given (id, text),
        LATERAL (SELECT words FROM entries WHERE room_id = :room_id AND entry_id = id LIMIT 1) entry
    WHERE to_tsvector('relay_words', text)
        <> ts_delete(words, {_LABELS} || ARRAY({_STORED} WHERE {phrase_index.is_pair("word")}))
""")

# What an append sets in its room's row, for the last new `entry`.
NOTED = "indexed_through, latest_entry_at, clock_setback"
NOTE_APPEND = """
    CASE WHEN indexed_through = last_entry_id THEN entry.entry_id ELSE indexed_through END,
    greatest(latest_entry_at, CASE WHEN indexed_through = last_entry_id THEN entry.created_at END),
    greatest(
        clock_setback, CASE WHEN indexed_through = last_entry_id THEN latest_entry_at - entry.created_at END
    )
"""

_IS_BEHIND = f"deleted_at IS NULL AND (indexed_through < last_entry_id OR stemmed_by <> {STEMMER})"
_BEHIND = Sql(f"SELECT room_id::text FROM rooms WHERE {_IS_BEHIND} ORDER BY entry_count")
FIND_BEHIND = queue.finder(
    Kind.REINDEX_ROOM, f"SELECT room_id AS subject, tenant_id FROM rooms WHERE {_IS_BEHIND}"
)
_START_OVER = Sql(f"""
    UPDATE rooms SET stemmed_by = {STEMMER}, indexed_through = 0, latest_entry_at = 0, clock_setback = 0
    WHERE room_id = :room_id AND stemmed_by <> {STEMMER}
""")
_PROGRESS = Sql("""
    SELECT indexed_through, last_entry_id, latest_entry_at, clock_setback FROM rooms
    WHERE room_id = :room_id AND deleted_at IS NULL
""")
_ADVANCE = Sql("""
    UPDATE rooms SET indexed_through = :through, latest_entry_at = :latest, clock_setback = :setback
    WHERE room_id = :room_id RETURNING indexed_through < last_entry_id
""")


async def _words_of(rows: Sequence[Row]) -> dict[int, str]:
    # A title that was taken from the content is not indexed, since it may end in half a word.
    texts = [(None if title == title_from(content) else title, content) for *_, title, content in rows]
    found = await process_pool.run(_LANE, words.all_indexed, texts) if rows else []
    return {row["entry_id"]: text for row, text in zip(rows, found, strict=True)}


async def index_later(room: LockedRoom, after: int, until: int) -> None:
    await queue.add(room.db, Kind.INDEX_WORDS, room.tenant_id, [f"{room.room_id} {until}"], after)


async def index_more(db: Db, job: Job) -> bool:
    room_id, until = job.subject.split()
    rows = await _NEXT.rows(db, room_id=room_id, after=job.position, until=int(until))
    found = await _words_of(rows)
    for row in rows:
        if not await _INDEX.run(db, room_id=room_id, **row, words=found[row["entry_id"]]):
            # It was redacted, in whole or in part, since it was read.
            return True
        job.position = row["entry_id"]
    return bool(rows) and job.position < int(until)


async def reindex_more(db: Db, job: Job) -> bool:
    room_id = job.subject
    if await _START_OVER.run(db, room_id=room_id):
        return True
    if not (progress := await _PROGRESS.row(db, room_id=room_id)):
        return False
    after, last, latest, setback = progress
    if after >= last:
        return False
    rows = await _NEXT.rows(db, room_id=room_id, after=after, until=last)
    found = await _words_of(rows)
    outdated = await _OUTDATED.rows(db, room_id=room_id, entry_ids=list(found), texts=list(found.values()))
    for row in rows:
        latest = max(latest, row["created_at"])
        setback = max(setback, latest - row["created_at"])
    # A room is locked before its entries. Appends leave its progress alone for as long as it is behind.
    await rooms.lock(db, room_id)
    by_id = {row["entry_id"]: row for row in rows}
    for (entry_id,) in outdated:
        await _INDEX.run(db, room_id=room_id, **by_id[entry_id], words=found[entry_id])
    through = max(found, default=last)
    return bool(await _ADVANCE.value(db, room_id=room_id, through=through, latest=latest, setback=setback))


async def catch_up(db: Db, pieces: int) -> None:
    """For a database that no relay serves yet. What is left after so many pieces is left to the jobs."""
    for (room_id,) in await _BEHIND.rows(db):
        job = Job(Kind.REINDEX_ROOM, room_id, None, 0, "")
        while (pieces := pieces - 1) >= 0 and await reindex_more(db, job):
            pass
