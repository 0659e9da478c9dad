"""Giving files to an entry, in that entry's transaction."""

from collections.abc import Sequence

from relay.server.access.rooms.locking import LockedRoom
from relay.server.messages.attachments.rules import Held
from relay.server.platform.db.sql import Sql

_CLAIM = Sql("""
    UPDATE attachments SET entry_id = :entry_id, sealed = :sealed, sweep_at = 0,
        position = array_position(CAST(:attachment_ids AS uuid[]), attachment_id)
    WHERE attachment_id = ANY (CAST(:attachment_ids AS uuid[]))
""")


def sealed_behind(placeholder: str) -> str:
    """An expression for the files of a sealed answer: null, or JSON with the fields of each `Held`."""
    return f"""(
        SELECT json_agg(json_build_array(attachment_id, name, size) ORDER BY position) FROM attachments
        WHERE room_id = :room_id AND entry_id = {placeholder}
    )"""


async def claim(room: LockedRoom, entry_id: int, files: Sequence[Held], *, sealed: bool = False) -> None:
    """Sealed files wait unseen behind a placeholder, until the unsealed answer claims them in turn."""
    if files:
        attachment_ids = [file.attachment_id for file in files]
        await _CLAIM.run(room.db, entry_id=entry_id, sealed=sealed, attachment_ids=attachment_ids)
