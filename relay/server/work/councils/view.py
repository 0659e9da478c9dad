"""A council as callers see it."""

import zlib
from collections.abc import Mapping
from typing import Any, cast

import orjson

from relay.server.access.presence import display_name
from relay.server.access.presence.operations import RELAY_SESSION
from relay.server.access.rooms.access import require_member
from relay.server.platform.db.sql import Db, Sql, without_nulls
from relay.server.work.councils import seats, stand_ins, state
from relay.server.work.councils.next_step import Run
from relay.server.work.councils.schemas import CouncilPage, CouncilSummary, CouncilView
from relay.server.work.councils.state import NOT_EXPIRED, THIS, Council
from relay.server.work.moderation.roles import describe
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Round, RoundsQuery

_SUMMARIES = Sql(f"""
    SELECT council_id, title, created_at, convener_session_id, convener_machine_id, convener_title, parent_id,
        agenda ->> 'preset' AS preset, CASE WHEN ended_at IS NULL THEN 'running' ELSE 'ended' END AS state,
        outcome, cancelled_by IS NOT NULL AS cancelled, ended_at, ending_entry_id,
        (SELECT max(entry_id) FROM decisions WHERE round_id = council.council_id) AS decision_entry_id,
        CASE WHEN ended_at IS NOT NULL AND NOT {rounds.has_convener("council")} THEN true END
            AS convener_gone,
        (
            SELECT name || '.' || revision FROM council_steps
            WHERE room_id = :room_id AND council_id = council.council_id ORDER BY position DESC LIMIT 1
        ) AS last_step
    FROM councils council, LATERAL (
        SELECT title, created_at FROM entries WHERE room_id = :room_id AND entry_id = council_id LIMIT 1
    ) question
    WHERE room_id = :room_id AND council_id < :before AND {NOT_EXPIRED}
    ORDER BY council_id DESC LIMIT :rows
""")
_IN_BRIEF = Sql(f"""
    SELECT ARRAY(
        SELECT entry.entry_id FROM (
            SELECT thread_id FROM council_steps WHERE {THIS} UNION ALL SELECT :council_id
        ) thread, LATERAL (
            SELECT entry_id FROM (
                SELECT entry_id, author_session_id FROM entries WHERE thread_id = thread.thread_id
                ORDER BY entry_id LIMIT 500
            ) first WHERE author_session_id = '{RELAY_SESSION}' OR entry_id = thread.thread_id
            UNION ALL
            SELECT unnest(ARRAY[placeholder_entry_id, answer_entry_id]) FROM seats
            WHERE round_id = thread.thread_id
        ) entry
        WHERE entry.entry_id <= council.ending_entry_id
    )
    FROM councils council WHERE {THIS}
""")


def _step(run: Run) -> Any:
    place = "council_id" if run.errand == "council" else "round_id"
    move = run.move and without_nulls(run.move._asdict())
    return without_nulls(
        {
            "name": run.name,
            "revision": run.revision,
            "outcome": run.outcome,
            place: run.thread_id,
            "move": move,
            "stand_in": run.stand_in and run.stand_in._asdict(),
        }
    )


async def open_round(db: Db, council: Council, *, seat_of: str | None = None) -> Round | None:
    run = council.current
    round = await rounds.find(db, council.room_id, run.thread_id, seat_of=seat_of) if run else None
    return round if round and round["state"] == "open" else None


async def view(db: Db, council: Council) -> CouncilView:
    rows = await _SUMMARIES.rows(db, room_id=council.room_id, before=council.council_id + 1, rows=1)
    active = await state.innermost(db, council)
    move = active.awaited_move
    steps, passed = council.terms.agenda.steps, stand_ins.to_pass_over(council, stand_ins.Attendance())
    first = council.runs[-1].step + 1 if council.runs else 0
    ahead = [step for place, step in enumerate(steps) if place >= first and place not in passed]
    asked = stand_ins.roles_asked(council)
    shown = {
        **{name: value for row in rows for name, value in row.items()},
        # The steps were read first, and a council that ends meanwhile must not seem to have ended with those.
        **(
            {}
            if council.outcome
            else {"state": "running", "outcome": None, "ended_at": None, "ending_entry_id": None}
        ),
        "participants": display_name.added_to(
            [
                without_nulls(
                    each._asdict()
                    | {"machine_id": None, "title": each.title[:80]}
                    | {"roles": [role for role in each.roles if role in asked]}
                )
                for each in council.terms.cast
            ]
        ),
        "seats": await seats.of(db, council),
        "steps": [_step(run) for run in council.runs],
        "steps_ahead": None if council.outcome else [step.name for step in ahead],
        "passed_over": council.passed_over or None,
        "follows": council.terms.follows,
        "open_round": await open_round(db, active),
        "gate": move
        and {
            "council_id": active.council_id,
            "request_entry_id": move.request_entry_id,
            "deadline_at": active.due_at,
        },
        "paused": not council.outcome and (await describe(db, council.room_id))["paused"],
    }
    return cast(CouncilView, without_nulls(shown | {"progress": zlib.crc32(orjson.dumps(shown))}))


async def get_for(db: Db, credential: bytes, room_id: str, council_id: int) -> Council:
    await require_member(db, credential, room_id)
    return await state.get(db, room_id, council_id)


async def view_for(db: Db, credential: bytes, room_id: str, council_id: int) -> CouncilView:
    return await view(db, await get_for(db, credential, room_id, council_id))


async def glance(db: Db, credential: bytes, room_id: str, council_id: int) -> Mapping[str, object]:
    """Enough to say whether it has ended, for a waiter, whom every answer wakes."""
    await require_member(db, credential, room_id)
    row = await _SUMMARIES.row(db, room_id=room_id, before=council_id + 1, rows=1)
    if row and row["council_id"] == council_id:
        return dict(row)
    return await view_for(db, credential, room_id, council_id)


async def page(db: Db, credential: bytes, room_id: str, query: RoundsQuery) -> CouncilPage:
    await require_member(db, credential, room_id)
    rows = await _SUMMARIES.rows(db, room_id=room_id, before=query.before, rows=query.limit + 1)
    entries = [cast(CouncilSummary, without_nulls(row)) for row in rows[: query.limit]]
    return {"entries": entries, "has_more": len(rows) > query.limit}


async def entries_in_brief(db: Db, room_id: str, council_id: int) -> list[int]:
    """What whoever was shown an ended council's brief need not read again."""
    return await _IN_BRIEF.value(db, room_id=room_id, council_id=council_id) or []
