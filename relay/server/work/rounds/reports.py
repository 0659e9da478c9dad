"""What a member reports with its answer or decline: usage, what it was not shown, and a failure's kind."""

from typing import Any

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import events
from relay.server.messages.entries.schemas import Entry
from relay.server.platform.db.sql import Sql
from relay.server.work.rounds.schemas import Report
from relay.shared.usage import Failure

_REASON_CHARACTERS = 200

_FAILURES: dict[Failure, str] = {
    "not_signed_in": "It is not signed in.",
    "out_of_credit": "It is out of credit.",
    "rate_limited": "It is rate limited.",
    "untrusted_folder": "It does not trust its folder.",
    "too_long": "The question is too long for it.",
    "cut_off": "Its answer was cut off.",
    "timed_out": "It timed out.",
    "other": "It failed. Its owner can see why.",
}

# For `seat` of `revision`. A count of tokens would tell a sealed answer's length.
FIELDS = f"""
    'failure', seat.failure,
    'usage', CASE WHEN seat.sealed_content IS NULL THEN seat.usage END,
    'not_shown', CASE WHEN seat.sealed_content IS NULL THEN seat.not_shown END,
    'decline', CASE WHEN delivery.decline_entry_id IS NOT NULL THEN (
        SELECT json_build_array(content, {events.OF_ENTRY}) FROM entries entry
        WHERE room_id = revision.room_id AND entry_id = delivery.decline_entry_id
    ) END
"""
# What `FIELDS` needs. A closed round has its seats' states, so there only a decline is looked for.
DELIVERY = """
    LEFT JOIN LATERAL (
        SELECT state, decline_entry_id FROM deliveries
        WHERE room_id = revision.room_id AND entry_id = revision.entry_id AND session_id = seat.session_id
            AND seat.final_state IS DISTINCT FROM 'replied'
        LIMIT 1
    ) delivery ON true
"""

# One who declined and then answered has spent twice, but it is the answer that counts.
_RECORD = Sql("""
    UPDATE seats SET report_entry_id = :entry_id, usage = :usage, not_shown = :not_shown, failure = :failure
    WHERE round_id = :round_id AND session_id = :session_id
        AND revision = (SELECT revision FROM revisions WHERE round_id = :round_id AND entry_id = :question_id)
        AND (report_entry_id IS NULL OR :entry_id IN (answer_entry_id, placeholder_entry_id))
""")
_FORGET = Sql("""
    UPDATE seats SET not_shown = NULL, usage = CAST(CAST(usage AS jsonb) - 'model' AS json)
    WHERE round_id = :round_id AND :entry_id IN (report_entry_id, unsealed_entry_id)
""")


def in_words(failure: Failure | None, reason: str) -> str:
    if failure is None or (failure == "other" and reason):
        return reason
    return f"{_FAILURES[failure]} {reason}".rstrip()


async def record(
    room: LockedRoom, question_id: int, entry: Entry, report: Report, failure: Failure | None = None
) -> None:
    """Only a seat keeps it, so outside a round this does nothing."""
    if report.usage or report.not_shown or failure:
        await _RECORD.run(
            room.db,
            round_id=entry["thread_id"],
            question_id=question_id,
            session_id=entry["author_session_id"],
            entry_id=entry["entry_id"],
            usage=report.usage and report.usage.model_dump(exclude_none=True),
            not_shown=report.not_shown,
            failure=failure,
        )


async def forget(room: LockedRoom, entry: Entry) -> None:
    """The texts that came with an entry are redacted with it."""
    await _FORGET.run(room.db, round_id=entry["thread_id"], entry_id=entry["entry_id"])


def with_reason(seat: dict[str, Any]) -> dict[str, Any]:
    """Turn what `FIELDS` gave into what callers see."""
    if decline := seat.pop("decline", None):
        said = events.marked(decline[0], events.read(decline[1]))
        line = " ".join((said.part("reason") or said.text).split())
        seat["reason"] = line if len(line) <= _REASON_CHARACTERS else line[: _REASON_CHARACTERS - 1] + "…"
    return seat
