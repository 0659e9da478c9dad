"""Renewing the leases of machines whose sessions have not changed, which is what most presence says.

One statement does it for many machines. It takes each room's lock but waits for none, so what it read is out
of date only if a commit fell within the statement itself. If a session has gone meanwhile, fewer are
renewed than were read, and the heartbeats are taken again under their rooms' locks.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from relay.server.access.machines.operations import noting_seen
from relay.server.access.presence.schemas import PresentSession
from relay.server.access.rooms.access import ACCESS, CALLER, MEMBERSHIP, check_member
from relay.server.platform.db.batches import judged
from relay.server.platform.db.sql import Db, Row, Sql, as_asked, by_ordinal, for_each
from relay.shared.errors import Refusal

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def shown_title(title: str) -> str:
    return title if title.isprintable() else _CONTROL.sub(" ", title)


class Heartbeat(NamedTuple):
    credential: bytes
    room_id: str
    sessions: Sequence[PresentSession]

    @property
    def weight(self) -> int:
        return 1 + len(self.sessions) // 32


class Heard(NamedTuple):
    unchanged: bool
    # None if it was not renewed, as when its room was locked.
    expires_at: int | None


# A title has no control character, so two lists of sessions are equal if their lines are.
_STORED = f"""
    SELECT {ACCESS}, machine.machine_id, room.room_id, own.places, own.lines = :lines AS unchanged
    FROM {MEMBERSHIP}, LATERAL (
        SELECT array_agg(ctid) AS places, coalesce(string_agg(
            session_id::text || ' ' || state || ' ' || wake_allowed::int::text || ' ' || title, chr(10)
            ORDER BY session_id
        ), '') AS lines
        FROM sessions WHERE room_id = room.room_id AND machine_id = machine.machine_id AND standing_ms IS NULL
    ) own
    WHERE {CALLER}
"""
_RENEW = Sql(f"""
    WITH beat AS MATERIALIZED (
        SELECT *, CASE WHEN barred IS NULL AND unchanged THEN EXISTS (
            SELECT FROM rooms WHERE room_id = stored.room_id FOR NO KEY UPDATE SKIP LOCKED
        ) ELSE false END AS renews
        FROM ({for_each(_STORED, credential="bytea", room_id="uuid", lines="text")}) stored
    ), renewed AS (
        UPDATE sessions SET expires_at = relay_now() + :lease_ms
        WHERE ctid = ANY (ARRAY(SELECT unnest(places) FROM beat WHERE renews))
        RETURNING 1
    ), seen AS ({noting_seen("ANY (ARRAY(SELECT machine_id FROM beat WHERE barred IS NULL))")})
    SELECT ordinal, barred, unchanged, renews,
        relay_now() + :lease_ms AS expires_at, (SELECT count(*) FROM renewed) AS all_renewed
    FROM beat
""")


def _lines(sessions: Sequence[PresentSession]) -> str:
    lines = [
        f"{each['session_id']} {each['state']} {'01'[each['wake_allowed']]} {shown_title(each['title'])}"
        for each in sessions
    ]
    return "\n".join(sorted(lines))


@dataclass(frozen=True, slots=True)
class Renewal:
    """Serves heartbeats that ask for the same length of lease."""

    lease_seconds: int

    async def __call__(self, db: Db, beats: Sequence[Heartbeat]) -> list[Heard | Refusal]:
        asked = [
            {"credential": credential, "room_id": room_id, "lines": _lines(sessions)}
            for credential, room_id, sessions in beats
        ]
        rows = await _RENEW.rows(db, asked=as_asked(asked), lease_ms=self.lease_seconds * 1000)
        renewing = [beats[row["ordinal"] - 1] for row in rows if row["renews"]]
        due = sum({(beat.credential, beat.room_id): len(beat.sessions) for beat in renewing}.values())

        def hear(found: Row | None) -> Heard:
            row = check_member(found)
            renewed = row["renews"] and row["all_renewed"] == due
            return Heard(row["unchanged"], row["expires_at"] if renewed else None)

        return [judged(hear, row) for row in by_ordinal(rows, len(beats))]
