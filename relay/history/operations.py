from typing import cast

from relay.db.sql import Db, Row, Sql
from relay.entries.paging import within_bytes
from relay.entries.reading import ENTRY, entry_of
from relay.history.schemas import NamedEntry

_EXPORT_ROWS = 500


def named_entries(selection: str, order: str) -> Sql:
    return Sql(f"""
        SELECT {ENTRY}, entry.author_title, entry.author_machine_id, entry.redacted_at,
            (SELECT name FROM machines WHERE machine_id = entry.author_machine_id) AS author_machine_name
        FROM ({within_bytes(selection, order)}) entry
        ORDER BY {order}
    """)


_UPWARD = named_entries(
    "SELECT * FROM entries WHERE room_id = :room_id AND entry_id > :after ORDER BY entry_id LIMIT :rows",
    "entry_id",
)


def named_entry(room_id: str, row: Row) -> NamedEntry:
    entry = cast(NamedEntry, entry_of(room_id, row))
    entry["author_title"] = row["author_title"]
    if row["author_machine_id"] is not None:
        entry["author_machine_id"] = row["author_machine_id"]
        entry["author_machine_name"] = row["author_machine_name"]
    if row["redacted_at"] is not None:
        entry["redacted"] = True
    return entry


async def next_batch(db: Db, room_id: str, after: int) -> list[NamedEntry]:
    """The next part of a room's log, for a caller that is already authorised. Empty at its end."""
    rows = await _UPWARD.rows(db, room_id=room_id, after=after, rows=_EXPORT_ROWS)
    return [named_entry(room_id, row) for row in rows]
