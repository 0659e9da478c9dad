"""A room's rounds, decisions and councils with their briefs, for an export.

They are read as members read them, so a sealed answer or a redacted entry shows no more than it does there.
"""

from collections.abc import AsyncIterator
from copy import copy
from dataclasses import replace
from typing import Any

from relay.server.access.rooms.access import AdminsReading
from relay.server.messages.history import operations as history
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.requester import Requester
from relay.server.work.councils import state
from relay.server.work.councils import view as councils
from relay.server.work.councils.brief import Brief
from relay.server.work.councils.redact_prompts import redacted
from relay.server.work.councils.state import THIS, Council
from relay.server.work.rounds import brief, decision_log
from relay.server.work.rounds import view as rounds
from relay.shared.errors import Code, Refusal

Item = tuple[str, dict[str, Any]]

_BRIEF_CHARACTERS = 1_000_000


def _ids(table: str, key: str) -> Sql:
    return Sql(
        f"SELECT {key} FROM {table} WHERE room_id = :room_id AND {key} > :after ORDER BY {key} LIMIT 200"
    )


_ROUNDS = _ids("rounds", "round_id")
_DECISIONS = _ids("decisions", "entry_id")
_COUNCILS = _ids("councils", "council_id")
_CORRECTIONS = Sql(f"SELECT entry_id FROM corrections WHERE {THIS} ORDER BY entry_id")
_REDACTED_STEPS = Sql("""
    SELECT council_id, step FROM council_steps run WHERE family_id = :family_id AND errand IS NULL AND (
        SELECT redacted_at IS NOT NULL FROM entries WHERE room_id = :room_id AND entry_id = run.thread_id
    )
""")


async def _every(requester: Requester, ids: Sql, room_id: str) -> AsyncIterator[int]:
    after = 0
    while True:
        requester.restart_deadline()
        if not (rows := await requester.read(ids.rows, room_id=room_id, after=after)):
            return
        for (after,) in rows:
            requester.restart_deadline()
            yield after


async def _brief(parts: AsyncIterator[str], place: dict[str, Any]) -> AsyncIterator[Item]:
    """A long one takes several lines. It stops short if retention takes its entries meanwhile."""
    start, text = 0, ""
    try:
        async for part in parts:
            if len(text) >= _BRIEF_CHARACTERS:
                yield "brief", {**place, "start": start, "markdown": text}
                start, text = start + len(text), ""
            text += part
    except Refusal as refusal:
        if refusal.code != Code.NOT_FOUND:
            raise
    yield "brief", {**place, "start": start, "markdown": text}


async def _without_redacted(db: Db, council: Council) -> Council:
    """A step's question gave its prompt and the lenses, so whoever redacted it may have meant those."""
    rows = await _REDACTED_STEPS.rows(db, room_id=council.room_id, family_id=council.family_id)
    if not rows:
        return council
    prompts = {step for council_id, step in rows if council_id == council.council_id}
    return replace(council, terms=redacted(council.terms, prompts))


async def _council(db: Db, room_id: str, council_id: int) -> tuple[Council, dict[str, Any]] | None:
    if (stored := await state.find(db, room_id, council_id)) is None:
        return None
    council = await _without_redacted(db, stored)
    return council, {
        **await councils.view(db, council),
        "agenda": council.terms.agenda.as_json(),
        "deadline_seconds": council.terms.deadline_seconds,
        "corrections": [row[0] for row in await _CORRECTIONS.rows(db, **council.key)],
    }


async def _decisions(db: Db, room_id: str, entry_id: int) -> list[Any]:
    return await decision_log.of_entries(db, room_id, await history.chosen(db, room_id, [entry_id]))


async def items(requester: Requester, room_id: str) -> AsyncIterator[Item]:
    """For a caller that is already known to administer the room."""
    reader = copy(requester)
    reader.credential = AdminsReading(room_id)
    async for round_id in _every(reader, _ROUNDS, room_id):
        if round := await reader.read(rounds.find, room_id, round_id):
            yield "round", {"room_id": room_id, **round}
            # A step's answers are in its council's brief.
            if "council_id" not in round:
                parts = brief.parts(reader, room_id, round)
                async for item in _brief(parts, {"room_id": room_id, "round_id": round_id}):
                    yield item
    async for entry_id in _every(reader, _DECISIONS, room_id):
        for decision in await reader.read(_decisions, room_id, entry_id):
            yield "decision", {"room_id": room_id, **decision}
    async for council_id in _every(reader, _COUNCILS, room_id):
        if found := await reader.read(_council, room_id, council_id):
            council, shown = found
            yield "council", {"room_id": room_id, **shown}
            async for item in _brief(Brief(reader, council).parts(), council.key):
                yield item
