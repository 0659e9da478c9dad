"""Where the relay has quoted one entry in another, so that a redaction reaches every copy."""

from collections.abc import Sequence
from typing import NamedTuple

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes, events, search_index
from relay.server.messages.entries.schemas import Entry
from relay.server.platform.db.sql import Db, Sql


class Span(NamedTuple):
    # An entry, or what `shared_by` gives.
    source_id: int
    # In characters of the copy.
    start: int
    length: int


_COPY = "room_id = :room_id AND thread_id = :thread_id AND entry_id = :entry_id"
_RECORD = Sql("""
    INSERT INTO copies (room_id, thread_id, entry_id, source_id, start, length, position)
    SELECT :room_id, :thread_id, :entry_id, span.* FROM unnest(
        CAST(:source_ids AS bigint[]), CAST(:starts AS integer[]), CAST(:lengths AS integer[])
    ) WITH ORDINALITY span
""")
_COPIES_OF = Sql("SELECT thread_id, entry_id FROM copies WHERE source_id = :source_id")
_SOURCES_OF = Sql("""
    SELECT source_id FROM unnest(CAST(:entry_ids AS bigint[])) chosen, LATERAL (
        SELECT source_id FROM copies WHERE room_id = :room_id AND entry_id = chosen
            AND thread_id = (SELECT thread_id FROM entries WHERE room_id = :room_id AND entry_id = chosen)
        OFFSET 0
    ) quoted
""")
_TAKE = Sql(f"DELETE FROM copies WHERE {_COPY} RETURNING source_id, start, length")
_CONTENT = Sql("""
    SELECT content FROM entries WHERE room_id = :room_id AND entry_id = :entry_id AND redacted_at IS NULL
""")
_REWRITE = Sql(f"""
    WITH rewritten AS (
        UPDATE entries SET content = :content, fingerprint = NULL, words = {search_index.LABELS_ALONE}
        WHERE room_id = :room_id AND entry_id = :entry_id
    )
    UPDATE rooms SET stored_bytes = stored_bytes - :freed WHERE room_id = :room_id
""")


def shared_by(entries: Sequence[Entry]) -> int:
    """The source of a text that these all hold, and that has no entry of its own. It outlasts any of them."""
    return -entries[0]["entry_id"]


async def record(room: LockedRoom, copy: Entry, spans: Sequence[Span]) -> None:
    await record_in(room, copy["thread_id"], copy["entry_id"], spans)


async def record_in(room: LockedRoom, thread_id: int, entry_id: int, spans: Sequence[Span]) -> None:
    if spans:
        source_ids, starts, lengths = zip(*spans, strict=True)
        copy = {"room_id": room.room_id, "thread_id": thread_id, "entry_id": entry_id}
        await _RECORD.run(room.db, **copy, source_ids=source_ids, starts=starts, lengths=lengths)


async def origins(db: Db, room_id: str, entry_id: int) -> list[int]:
    """The entries that this one quotes, and those that they quote in turn. Oldest first."""
    found, latest = set[int](), {entry_id}
    while latest:
        rows = await _SOURCES_OF.rows(db, room_id=room_id, entry_ids=list(latest))
        latest = {row[0] for row in rows if row[0] > 0} - found
        found |= latest
    return sorted(found)


async def replace_all(room: LockedRoom, source_id: int, marker: str) -> None:
    """A text that the entry shares goes from all who share it.

    What quotes a copy loses its whole quotation, since it may hold any part of the text.
    """
    quoted = await _SOURCES_OF.rows(room.db, room_id=room.room_id, entry_ids=[source_id])
    sources = [source_id, *(row[0] for row in quoted if row[0] < 0)]
    for source in sources:
        for thread_id, entry_id in {tuple(row) for row in await _COPIES_OF.rows(room.db, source_id=source)}:
            await _replace(room, {"thread_id": thread_id, "entry_id": entry_id}, source, marker)
            sources.append(entry_id)


async def _replace(room: LockedRoom, copy: dict[str, int], source_id: int, marker: str) -> None:
    spans = [Span(*row) for row in await _TAKE.rows(room.db, room_id=room.room_id, **copy)]
    before = await _CONTENT.value(room.db, room_id=room.room_id, **copy)
    if before is None:
        # The copy is redacted, and still says where the rest of its text came from.
        others = [span for span in spans if span.source_id != source_id]
        await record_in(room, copy["thread_id"], copy["entry_id"], others)
        return
    after, kept = await events.text_of(room, copy["entry_id"]), []
    for span in sorted(spans, key=lambda each: each.start):
        start = span.start + len(after.text) - len(before)
        if span.source_id == source_id:
            after = after.replaced(start, start + span.length, marker)
        else:
            kept.append(span._replace(start=start))
    freed = len(before.encode()) - len(after.text.encode())
    await _REWRITE.run(room.db, room_id=room.room_id, **copy, content=after.text, freed=freed)
    await events.move_parts(room, copy["thread_id"], copy["entry_id"], after)
    await record_in(room, copy["thread_id"], copy["entry_id"], kept)
    await search_index.index_later(room, copy["entry_id"] - 1, copy["entry_id"])
    await changes.record(room, "redaction", copy["entry_id"])
