"""A round as callers see it. Nothing here selects a sealed answer or its length."""

from collections.abc import Mapping
from typing import Any, cast

from relay.server.access.presence import display_name
from relay.server.access.presence.access import LIVE
from relay.server.access.presence.operations import RELAY_SESSION
from relay.server.access.rooms.access import require_member
from relay.server.messages.entries.page_limit import fit
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.shapes import BODY_BYTES
from relay.server.work.rounds import reports
from relay.server.work.rounds.rules import seat_status
from relay.server.work.rounds.schemas import Round, RoundPage, RoundsQuery, RoundSummary
from relay.server.work.rounds.tables import IS_OPEN
from relay.shared.errors import Code, Refusal

_LEAST_SEAT_BYTES = 110


def _revision_with(seats: str) -> str:
    return f"""json_build_object(
        'revision', revision.revision, 'entry_id', revision.entry_id, 'deadline_at', revision.deadline_at,
        'state', CASE WHEN revision.closed_at IS NULL THEN 'open' ELSE 'closed' END,
        'outcome', revision.outcome, 'closed_at', revision.closed_at,
        'closing_entry_id', revision.closing_entry_id,
        'members', (
            SELECT coalesce(json_agg(json_build_object(
                'session_id', seat.session_id, 'title', left(seat.title, 80), 'skipped', seat.skipped,
                'machine_name', (SELECT name FROM machines WHERE machine_id = seat.machine_id),
                'state', coalesce(seat.final_state, delivery.state),
                'missed_deadline', CASE
                    WHEN seat.final_state = 'interrupted' AND NOT seat.skipped
                        AND coalesce(revision.closed_at, relay_now()) >= revision.deadline_at
                    THEN true
                END,
                'reply_entry_id', seat.answer_entry_id, 'words', seat.words,
                'over_limit', seat.words > round.max_words, {reports.FIELDS}
            ) ORDER BY seat.title, seat.session_id), '[]')
            FROM seats seat {reports.DELIVERY}
            WHERE seat.round_id = revision.round_id AND seat.revision = revision.revision AND {seats}
        )
    )"""


def has_convener(row: str) -> str:
    return f"""EXISTS (
        SELECT FROM sessions session WHERE room_id = :room_id AND {LIVE}
            AND session_id = {row}.convener_session_id AND machine_id = {row}.convener_machine_id
    )"""


def _rounds(condition: str, seats: str = "true") -> Sql:
    return Sql(f"""
        SELECT round.*,
            (SELECT title FROM entries WHERE room_id = :room_id AND entry_id = round.round_id) AS title,
            CASE WHEN NOT {has_convener("round")} THEN true END AS convener_gone,
            (SELECT max(entry_id) FROM decisions WHERE round_id = round.round_id) AS decision_entry_id,
            (SELECT council_id FROM council_steps WHERE thread_id = round.round_id) AS council_id,
            (SELECT true FROM council_steps WHERE thread_id = round.round_id AND reconsider) AS reconsider,
            (
                SELECT json_strip_nulls(json_agg({_revision_with(seats)} ORDER BY revision.revision)) FROM (
                    SELECT * FROM revisions WHERE round_id = round.round_id
                    ORDER BY revision DESC LIMIT :revisions
                ) revision
            ) AS revisions
        FROM rounds round
        WHERE room_id = :room_id AND {condition}
            AND NOT (SELECT expired FROM threads WHERE room_id = :room_id AND thread_id = round.round_id)
        ORDER BY round_id DESC LIMIT :rows
    """)


_ONE = _rounds("round_id = :round_id")
_WITH_ONE_SEAT = _rounds("round_id = :round_id", "seat.session_id = :session_id")
_BEFORE = _rounds("round_id < :before")
# Up to one round past a full answer, so that 50 large ones are not all built.
_WORTH_READING = Sql(f"""
    SELECT count(*) FROM (
        SELECT sum(seats) OVER (ROWS UNBOUNDED PRECEDING) - seats AS seats_before FROM (
            SELECT (SELECT count(*) FROM seats WHERE round_id = round.round_id AND revision = 1) AS seats
            FROM rounds round
            WHERE room_id = :room_id AND round_id < :before
                AND NOT (SELECT expired FROM threads WHERE room_id = :room_id AND thread_id = round.round_id)
            ORDER BY round_id DESC LIMIT :rows
        ) sized
    ) counted
    WHERE seats_before <= {BODY_BYTES // _LEAST_SEAT_BYTES}
""")
_IS_COUNCIL = Sql("SELECT true FROM councils WHERE room_id = :room_id AND council_id = :round_id")
_UNSEALED = Sql(
    "SELECT placeholder_entry_id FROM seats WHERE round_id = :round_id AND unsealed_entry_id IS NOT NULL"
)


def _revision(stored: dict[str, Any]) -> dict[str, Any]:
    seats = display_name.added_to(stored["members"])
    return stored | {"members": [reports.with_reason(seat) | {"status": seat_status(seat)} for seat in seats]}


def _summary(row: Row) -> dict[str, Any]:
    hidden = ("room_id", "revisions")
    fields = {key: value for key, value in row.items() if value is not None and key not in hidden}
    return fields | _revision(row["revisions"][-1])


async def find(db: Db, room_id: str, round_id: int, *, seat_of: str | None = None) -> Round | None:
    """With `seat_of`, it lists no member but that session, so what each member does costs the same in any."""
    statement = _WITH_ONE_SEAT if seat_of else _ONE
    row = await statement.row(
        db, room_id=room_id, round_id=round_id, session_id=seat_of, revisions=None, rows=1
    )
    if row is None:
        return None
    return cast(Round, _summary(row) | {"earlier_revisions": [*map(_revision, row["revisions"][:-1])]})


async def get(db: Db, room_id: str, round_id: int, *, seat_of: str | None = None) -> Round:
    found = await find(db, room_id, round_id, seat_of=seat_of)
    if found is None:
        message = "No such round in this room. A round's id is its first entry's."
        if await _IS_COUNCIL.value(db, room_id=room_id, round_id=round_id):
            message = f"#{round_id} is a council, not a round. `relay councils {round_id}` shows it."
        raise Refusal(Code.NOT_FOUND, message)
    return found


async def get_for(db: Db, credential: bytes, room_id: str, round_id: int) -> Round:
    await require_member(db, credential, room_id)
    return await get(db, room_id, round_id)


async def glance(db: Db, credential: bytes, room_id: str, round_id: int) -> Round:
    """Without its members, for a waiter, whom every answer wakes."""
    await require_member(db, credential, room_id)
    return await get(db, room_id, round_id, seat_of=RELAY_SESSION)


async def unsealed_placeholders(db: Db, round_id: int) -> list[int]:
    return [row[0] for row in await _UNSEALED.rows(db, round_id=round_id)]


def is_at_rest(round: Mapping[str, object]) -> bool:
    return round["state"] == "closed" and "request_entry_id" not in round


async def page(db: Db, credential: bytes, room_id: str, query: RoundsQuery) -> RoundPage:
    await require_member(db, credential, room_id)
    span = {"room_id": room_id, "before": query.before}
    count = await _WORTH_READING.value(db, **span, rows=query.limit + 1)
    rows = await _BEFORE.rows(db, **span, revisions=1, rows=count)

    def wrap(entries: list[RoundSummary], has_more: bool) -> RoundPage:
        return {"entries": entries, "has_more": has_more}

    found = [cast(RoundSummary, _summary(row)) for row in rows]
    # With the most seats and the longest names, one round is more than a page.
    shown = fit(found, query.limit, wrap)[0] or found[:1]
    return wrap(shown, len(shown) < len(found))


def sealed_answers(room_id: str) -> str:
    """An expression that counts the answers which wait outside that room's log."""
    return f"""(
        SELECT coalesce(sum((
            SELECT count(*) FROM seats
            WHERE round_id = open.round_id AND revision = open.revision AND sealed_content IS NOT NULL
        )), 0)::bigint
        FROM revisions open WHERE room_id = {room_id} AND {IS_OPEN}
    )"""
