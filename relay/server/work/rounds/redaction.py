"""Where a round keeps a text twice: behind a placeholder, and in a revisit that was approved."""

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import quotations
from relay.server.messages.entries.quotations import Span
from relay.server.messages.entries.redaction import MARKER
from relay.server.messages.entries.schemas import Entry
from relay.server.platform.db.sql import Sql
from relay.server.work.rounds import prose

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
_APPROVED = Sql("""
    SELECT revision, revised.entry_id, content, author_machine_id, author_session_id
    FROM revisions revised, LATERAL (
        SELECT * FROM entries WHERE room_id = :room_id AND entry_id = revised.entry_id LIMIT 1
    ) question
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
    twins = [row[0] for row in await _FORGET.rows(room.db, **ids, entry_id=entry_id, marker=MARKER)]
    # The two are matched by their text, because the first release noted no copies.
    for revision, question_id, question, machine_id, session_id in await _APPROVED.rows(room.db, **ids):
        request = prose.request_behind(revision, question)
        content = prose.approval_request(round_id, request)
        if question_id != entry_id and content != entry["content"]:
            continue
        author = {"machine_id": machine_id, "session_id": session_id}
        request_id = await _REQUEST.value(room.db, **ids, **author, question_id=question_id, content=content)
        if request_id == entry_id:
            opening = prose.reason(round_id, "")
            start = len(prose.revised_question(revision, opening))
            span = Span(entry_id, start, len(request) - len(opening))
            await quotations.record_in(room, round_id, question_id, [span])
        elif request_id and question_id == entry_id:
            twins.append(request_id)
    return twins
