"""What each of a council's participants has used, missed and failed at, over all steps."""

from collections.abc import Sequence
from typing import Any, cast

from relay.server.platform.db.sql import Db, Sql, without_nulls
from relay.server.work.councils.cast import Participant
from relay.server.work.councils.schemas import CouncilSeat
from relay.server.work.councils.state import Council
from relay.server.work.rounds import reports

_SUMMED = ("seconds", "input_tokens", "output_tokens", "cost_usd")

_OF_FAMILY = Sql(f"""
    SELECT council_id, thread_id, name || '.' || step.revision AS label, (
        SELECT json_strip_nulls(json_agg(json_build_object(
            'session_id', seat.session_id, 'answered', seat.answer_entry_id IS NOT NULL, {reports.FIELDS}
        )))
        FROM revisions revision JOIN seats seat USING (round_id, revision) {reports.DELIVERY}
        WHERE revision.round_id = step.thread_id AND seat.round_id = step.thread_id
            AND coalesce(seat.report_entry_id, seat.answer_entry_id, delivery.decline_entry_id) IS NOT NULL
    ) AS seats
    FROM council_steps step WHERE family_id = :family_id
""")


async def of(db: Db, council: Council) -> list[CouncilSeat]:
    """With its child councils."""
    own = {council.council_id}
    reported: dict[str, list[dict[str, Any]]] = {who.session_id: [] for who in council.terms.cast}
    steps = await _OF_FAMILY.rows(db, family_id=council.family_id)
    for step in sorted(steps, key=lambda each: each["thread_id"]):
        if step["council_id"] in own:
            own.add(step["thread_id"])
            for seat in step["seats"] or ():
                reported[seat["session_id"]].append(reports.with_reason(seat) | {"step": step["label"]})
    return [_total(who, reported[who.session_id]) for who in council.terms.cast]


def _total(who: Participant, steps: Sequence[dict[str, Any]]) -> CouncilSeat:
    def given(name: str) -> list[Any]:
        return [each["usage"][name] for each in steps if name in each.get("usage", ())]

    total = {
        "session_id": who.session_id,
        "name": who.title[:80],
        "model": ", ".join(list(dict.fromkeys(given("model")))[:3]) or None,
        **{name: round(sum(given(name)), 6) if given(name) else None for name in _SUMMED},
        "not_shown": list(dict.fromkeys(each["not_shown"] for each in steps if "not_shown" in each)),
        "failures": [
            without_nulls({name: each.get(name) for name in ("step", "failure", "reason")})
            for each in steps
            if "reason" in each
        ],
    }
    unpriced = sum(each["answered"] and "cost_usd" not in each.get("usage", ()) for each in steps)
    if unpriced and given("cost_usd"):
        total["unpriced_answers"] = unpriced
    return cast(CouncilSeat, total)
