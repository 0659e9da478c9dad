"""What a sender sees: whether each recipient has read or answered."""

from collections.abc import Sequence
from typing import cast

from relay.server.access.presence.access import check_own_session
from relay.server.access.presence.attention import ATTENTION, AWAY_SINCE
from relay.server.access.rooms.access import CALLER, require_member
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.entries.pages import no_such_entry
from relay.server.messages.entries.tables import OPEN, OPEN_STATES
from relay.server.participants.read_marker import MARKER, READER, READER_ACCESS, SEEN_STATES, is_marked
from relay.server.participants.schemas import Sent
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.shapes import MAX_INTEGER

_LATEST = 5
# How far back in the room's log those are looked for.
_LOOKED_AT = 1000
_MOST_OPEN = 20

# The marker says nothing of a gateway's session, so `read` is left out there.
_SENT = Sql(f"""
    SELECT entry.entry_id, entry.reply_required, (
        SELECT coalesce(json_strip_nulls(json_agg(json_build_object(
            'session_id', delivery.session_id, 'title', left(session.title, 80), 'state', delivery.state,
            'machine_name', (SELECT name FROM machines WHERE machine_id = session.machine_id),
            'reply_entry_id', delivery.reply_entry_id, 'decline_entry_id', delivery.decline_entry_id,
            'attention', {ATTENTION}, 'away_since', {AWAY_SINCE},
            'notified', CASE WHEN entry.reply_required THEN (
                SELECT true FROM subscriptions WHERE room_id = :room_id AND session_id = delivery.session_id
                    AND NOT events AND error IS NULL AND off_at IS NULL LIMIT 1
            ) END,
            'read', CASE WHEN session.standing_ms IS NOT NULL THEN (
                delivery.state IN {SEEN_STATES} OR {is_marked("entry.entry_id")}
            ) IS true END
        ) ORDER BY session.title, delivery.session_id)), '[]')
        FROM (
            SELECT * FROM deliveries WHERE room_id = :room_id AND entry_id = entry.entry_id OFFSET 0
        ) delivery
        LEFT JOIN sessions session ON session.room_id = :room_id AND session.session_id = delivery.session_id
        {MARKER}
    ) AS recipients
    FROM unnest(CAST(:entry_ids AS bigint[])) chosen,
    LATERAL (SELECT * FROM entries WHERE room_id = :room_id AND entry_id = chosen LIMIT 1) entry
""")
# The board says how an offer stands, where "answered" would mislead.
_NO_OFFER = """(
    SELECT facts ->> 'type' LIKE 'task.%' FROM entry_events
    WHERE room_id = :room_id AND thread_id = {0}.thread_id AND entry_id = {0}.entry_id
) IS NOT true"""
# A council's step is listed only while it is owed.
_BY_SESSION = Sql(f"""
    SELECT {READER_ACCESS}, ARRAY(
        SELECT entry_id FROM (
            SELECT entry_id, thread_id, author_session_id, ping FROM entries WHERE room_id = session.room_id
            ORDER BY entry_id DESC LIMIT {_LOOKED_AT}
        ) latest
        WHERE author_session_id = session.session_id AND cardinality(ping) > 0
            AND (SELECT true FROM council_steps WHERE thread_id = latest.entry_id) IS NULL
            AND {_NO_OFFER.format("latest")}
        LIMIT :latest
    ) || ARRAY(
        SELECT DISTINCT owed.entry_id FROM sessions debtor, LATERAL (
            SELECT entry_id FROM deliveries question
            WHERE session_id = debtor.session_id AND room_id = debtor.room_id AND reply_required AND {OPEN}
                AND entry_id < :before AND session.session_id = (
                    SELECT author_session_id FROM entries
                    WHERE room_id = :room_id AND entry_id = question.entry_id
                ) AND {_NO_OFFER.format("question")}
            ORDER BY entry_id DESC LIMIT {_MOST_OPEN}
        ) owed
        WHERE debtor.room_id = session.room_id ORDER BY 1 DESC LIMIT {_MOST_OPEN}
    ) AS entry_ids
    FROM {READER} WHERE {CALLER}
""")


async def of_entries(db: Db, room_id: str, entry_ids: Sequence[int]) -> list[Sent]:
    """For a caller that is already authorised."""
    return [cast(Sent, dict(row)) for row in await _SENT.rows(db, room_id=room_id, entry_ids=entry_ids)]


async def of_entry(db: Db, credential: bytes, room_id: str, entry_id: int) -> Sent:
    await require_member(db, credential, room_id)
    if not (found := await of_entries(db, room_id, [entry_id])):
        raise no_such_entry()
    return found[0]


async def by_session(
    db: Db, credential: bytes, room_id: str, session_id: str, before: int | None = None
) -> list[Sent]:
    """Its questions that are still open and, on the first page, its latest pings. Newest first."""
    page = {"before": before or MAX_INTEGER, "latest": 0 if before else _LATEST}
    row = await _BY_SESSION.row(db, credential=credential, room_id=room_id, session_id=session_id, **page)
    found = await of_entries(db, room_id, sorted(set(check_own_session(row)["entry_ids"]), reverse=True))
    return fit(found, len(found), lambda page, _: page)[0]


def is_settled(sent: Sent) -> bool:
    return not (sent["reply_required"] and any(each["state"] in OPEN_STATES for each in sent["recipients"]))
