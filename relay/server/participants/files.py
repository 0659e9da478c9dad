"""The files that one who is asked needs: an entry's own, and those of the entries that it stands on."""

from relay.server.access.rooms.access import require_member
from relay.server.messages.attachments.contents import OF_ENTRY, attachments_of
from relay.server.messages.attachments.schemas import Attachment
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.entries.pages import no_such_entry
from relay.server.platform.db.sql import Db, Sql

_MOST = 200

# After the entry itself: the question of the round that it asks again, that of the council whose step it
# is, and whatever the relay has quoted in it.
_SOURCES = Sql("""
    SELECT entry_id
        || ARRAY(SELECT round_id FROM revisions WHERE round_id = entry.thread_id AND entry_id = :entry_id)
        || ARRAY(SELECT family_id FROM council_steps WHERE thread_id = :entry_id)
        || ARRAY(
            SELECT source_id FROM copies
            WHERE room_id = :room_id AND thread_id = entry.thread_id AND entry_id = :entry_id
        )
    FROM entries entry WHERE room_id = :room_id AND entry_id = :entry_id
""")
_FILES = Sql(f"""
    SELECT entry.entry_id, {OF_ENTRY} FROM unnest(CAST(:entry_ids AS bigint[])) chosen,
    LATERAL (SELECT * FROM entries WHERE room_id = :room_id AND entry_id = chosen LIMIT 1) entry
""")


async def at_hand(db: Db, credential: bytes, room_id: str, entry_id: int) -> list[Attachment]:
    await require_member(db, credential, room_id)
    if (sources := await _SOURCES.value(db, room_id=room_id, entry_id=entry_id)) is None:
        raise no_such_entry()
    rows = await _FILES.rows(db, room_id=room_id, entry_ids=list(dict.fromkeys(sources)))
    return fit([file for row in rows for file in attachments_of(*row)], _MOST, lambda page, _: page)[0]
