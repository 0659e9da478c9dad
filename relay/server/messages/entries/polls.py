"""A session's polls. They take no lock and write nothing.

Most find nothing. So those that wait together ask in one statement whether there is anything, and only one
that has something then fetches it. A poll that is alone fetches at once.
"""

from collections.abc import Sequence
from typing import TypedDict

from relay.server.access.presence.access import HORIZON, OWN_SESSION, SESSION_ACCESS, check_own_session
from relay.server.access.rooms.access import CALLER
from relay.server.messages.entries import pages
from relay.server.messages.entries.schemas import Entry
from relay.server.messages.entries.tables import OPEN
from relay.server.platform.db.batches import judged
from relay.server.platform.db.sql import Db, Lookup, Row
from relay.shared.errors import Refusal


class Poll(TypedDict):
    credential: bytes
    room_id: str
    session_id: str
    after: int
    rows: int


class Box:
    """The open deliveries to a session that meet a condition."""

    def __init__(self, condition: str) -> None:
        deliveries = f"""
            SELECT entry_id FROM deliveries
            WHERE session_id = session.session_id AND room_id = session.room_id AND {OPEN} AND {condition}
                AND entry_id <= {HORIZON}
            ORDER BY entry_id
        """
        self._first = Lookup(
            f"SELECT {SESSION_ACCESS}, ({deliveries} LIMIT 1) AS entry_id FROM {OWN_SESSION} WHERE {CALLER}",
            credential="bytea",
            room_id="uuid",
            session_id="uuid",
            after="bigint",
        )
        self._entries = pages.with_entries(
            SESSION_ACCESS,
            OWN_SESSION,
            f"""
            SELECT entry.* FROM ({deliveries} LIMIT :rows) delivery, LATERAL (
                SELECT * FROM entries WHERE room_id = :room_id AND entry_id = delivery.entry_id LIMIT 1
            ) entry
            """,
        )

    async def fetch(self, db: Db, poll: Poll) -> list[Entry]:
        rows = await self._entries.rows(db, **poll)
        check_own_session(rows[0] if rows else None)
        return pages.entries_of(poll["room_id"], rows)

    async def look(self, db: Db, polls: Sequence[Poll]) -> list[list[Entry] | Refusal | None]:
        """None is for a poll that has something to `fetch`."""
        if len(polls) == 1:
            return [await self.fetch(db, polls[0])]
        return [judged(_if_empty, row) for row in await self._first.rows(db, polls)]


def _if_empty(row: Row | None) -> list[Entry] | None:
    return [] if check_own_session(row)["entry_id"] is None else None


INBOX = Box("entry_id > greatest(:after, session.inbox_after)")
PENDING = Box("reply_required")
