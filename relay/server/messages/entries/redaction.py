"""Taking an entry's text out of the database for good."""

from relay.server.access.audit.operations import Action, Actor, record
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.attachments.claims import release_of_entry
from relay.server.messages.entries import changes, quotations
from relay.server.platform.db.sql import Sql

MARKER = "[redacted]"

_FIND = Sql("""
    SELECT redacted_at, octet_length(content) AS size FROM entries
    WHERE room_id = :room_id AND entry_id = :entry_id
""")
# The fingerprint goes too: a short secret could be guessed from its hash.
_REDACT = Sql("""
    WITH redacted AS (
        UPDATE entries SET content = :marker, title = CASE WHEN title IS NOT NULL THEN :marker END,
            fingerprint = NULL, words = NULL, redacted_at = relay_now()
        WHERE room_id = :room_id AND entry_id = :entry_id
    )
    UPDATE rooms SET stored_bytes = stored_bytes - :freed WHERE room_id = :room_id
""")


async def erase(room: LockedRoom, by: Actor, entry_id: int) -> None:
    ids = {"room_id": room.room_id, "entry_id": entry_id}
    found = await _FIND.one(room.db, **ids)
    if found["redacted_at"] is None:
        await _REDACT.run(room.db, **ids, marker=MARKER, freed=found["size"] - len(MARKER))
        await changes.record(room, "redaction", entry_id)
        await record(room.db, by, Action.ENTRY_REDACT, room.tenant_id, **ids)
    # Also on a repeat, since a database may hold copies of an entry that was redacted during an upgrade.
    await quotations.replace_all(room, entry_id, MARKER)
    await release_of_entry(room, entry_id)
