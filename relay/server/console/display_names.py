"""Names, where the log has ids."""

from collections.abc import Sequence
from typing import NotRequired, cast

from relay.server.messages.history.schemas import NamedEntry
from relay.server.platform.db.sql import Db, Sql, without_nulls
from relay.server.platform.shapes import Answer, Id

# A session that has left is known by its seat in a round or by what it wrote, and at least by its machine.
_PINGED = Sql("""
    SELECT ping.session_id,
        left(coalesce(
            (SELECT title FROM sessions WHERE room_id = :room_id AND session_id = ping.session_id),
            (
                SELECT title FROM seats WHERE round_id = delivery.thread_id AND session_id = ping.session_id
                ORDER BY revision DESC LIMIT 1
            ), (
                SELECT author_title FROM entries
                WHERE author_session_id = ping.session_id AND room_id = :room_id ORDER BY key_hash LIMIT 1
            )
        ), 80) AS title, delivery.machine_id,
        (SELECT name FROM machines WHERE machine_id = delivery.machine_id) AS machine_name
    FROM unnest(CAST(:session_ids AS uuid[]), CAST(:entry_ids AS bigint[])) ping (session_id, entry_id),
    LATERAL (
        SELECT thread_id, machine_id FROM deliveries
        WHERE room_id = :room_id AND entry_id = ping.entry_id AND session_id = ping.session_id LIMIT 1
    ) delivery
""")


class Known(Answer):
    session_id: Id
    title: NotRequired[str]
    machine_id: NotRequired[Id]
    machine_name: NotRequired[str]


async def pinged_by(db: Db, room_id: str, entries: Sequence[NamedEntry]) -> list[Known]:
    pings = {session_id: entry["entry_id"] for entry in entries for session_id in entry["ping"]}
    if not pings:
        return []
    rows = await _PINGED.rows(db, room_id=room_id, session_ids=list(pings), entry_ids=list(pings.values()))
    return [cast(Known, without_nulls(row)) for row in rows]
