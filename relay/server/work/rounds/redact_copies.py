"""Where a round keeps a text twice: behind a placeholder, and in a revisit that was approved."""

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import events, quotations
from relay.server.messages.entries.quotations import Span
from relay.server.messages.entries.redaction import MARKER
from relay.server.messages.entries.schemas import Entry, TextPart
from relay.server.platform.db.sql import Row, Sql
from relay.server.work.rounds import old_entries, reports

# Between a request to revisit and its approval.
_MOST_ENTRIES_BETWEEN = 20_000

# Redacting a placeholder takes the answer that waits behind it. Redacting an answer takes the fingerprint
# that its placeholder kept.
_FORGET = Sql("""
    WITH emptied AS (
        UPDATE seats SET sealed_content = :marker
        WHERE round_id = :round_id AND placeholder_entry_id = :entry_id AND sealed_content IS NOT NULL
    ), forgotten AS (
        UPDATE entries SET fingerprint = NULL WHERE room_id = :room_id AND entry_id = (
            SELECT placeholder_entry_id FROM seats
            WHERE round_id = :round_id AND unsealed_entry_id = :entry_id
        )
    )
    SELECT unsealed_entry_id FROM seats
    WHERE round_id = :round_id AND placeholder_entry_id = :entry_id AND unsealed_entry_id IS NOT NULL
""")
_APPROVED = Sql(f"""
    SELECT revision, revised.entry_id, content, author_machine_id, author_session_id, {events.OF_ENTRY}
    FROM revisions revised, LATERAL (
        SELECT * FROM entries WHERE room_id = :room_id AND entry_id = revised.entry_id LIMIT 1
    ) entry
    WHERE round_id = :round_id AND revision > 1
        AND (SELECT revisit_needs_approval FROM rounds WHERE room_id = :room_id AND round_id = :round_id)
""")
# Anybody may post the same words, so only those of the question's own author count.
_REQUEST = Sql(f"""
    SELECT entry_id FROM (
        SELECT entry_id, content, author_machine_id, author_session_id FROM entries
        WHERE thread_id = :round_id AND entry_id < :question_id
        ORDER BY entry_id DESC LIMIT {_MOST_ENTRIES_BETWEEN}
    ) entry
    WHERE content = :content AND author_machine_id = :machine_id AND author_session_id = :session_id
    ORDER BY entry_id DESC LIMIT 1
""")


async def follow(room: LockedRoom, entry: Entry) -> list[int]:
    """Call it before `entry` is redacted. It gives the entries that must be redacted with it."""
    round_id, entry_id = entry["thread_id"], entry["entry_id"]
    ids = {"room_id": room.room_id, "round_id": round_id}
    await reports.forget(room, entry)
    twins = [row[0] for row in await _FORGET.rows(room.db, **ids, entry_id=entry_id, marker=MARKER)]
    for row in await _APPROVED.rows(room.db, **ids):
        request_id, reason = await _request_behind(room, entry, row)
        if request_id == entry_id and reason:
            span = Span(entry_id, reason["start"], reason["end"] - reason["start"])
            await quotations.record_in(room, round_id, row["entry_id"], [span])
        elif request_id and row["entry_id"] == entry_id:
            twins.append(request_id)
    return twins


async def _request_behind(room: LockedRoom, redacted: Entry, row: Row) -> tuple[int | None, TextPart | None]:
    """The request that was approved for a revised question, and where the question has its reason."""
    revision, question_id, question, machine_id, session_id, found = row
    if (event := events.read(found)) and "entry_id" in event:
        return event["entry_id"], events.marked(question, event).find("reason")
    round_id = redacted["thread_id"]
    content, start, end = old_entries.behind_question(round_id, revision, question)
    if question_id != redacted["entry_id"] and content != redacted["content"]:
        return None, None
    author = {"machine_id": machine_id, "session_id": session_id}
    request_id = await _REQUEST.value(
        room.db, round_id=round_id, **author, question_id=question_id, content=content
    )
    return request_id, {"role": "reason", "start": start, "end": end}
