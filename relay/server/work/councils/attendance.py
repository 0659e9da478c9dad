"""Who has answered a council's steps."""

from relay.server.platform.db.sql import Db, Sql
from relay.server.work.councils.next_step import Run
from relay.server.work.councils.stand_ins import Attendance
from relay.server.work.councils.state import Council

_ANSWERS = Sql("""
    SELECT session_id, answer_entry_id FROM (
        SELECT * FROM seats WHERE round_id = :round_id AND revision = 1 OFFSET 0
    ) seat WHERE answer_entry_id IS NOT NULL ORDER BY answer_entry_id
""")
_SEATS = Sql("""
    SELECT session_id, max(thread_id) AS asked, max(thread_id) FILTER (WHERE answered) AS answered
    FROM council_steps run, LATERAL (
        SELECT session_id, answer_entry_id IS NOT NULL AS answered FROM seats
        WHERE round_id = run.thread_id AND revision = 1 OFFSET 0
    ) seat WHERE family_id = :family_id GROUP BY session_id
""")


async def answers_to(db: Db, run: Run) -> list[tuple[str, int]]:
    """Who answered, and in which entry, in the order given. A sealed answer has none until the close."""
    return [(row[0], row[1]) for row in await _ANSWERS.rows(db, round_id=run.thread_id)]


async def of_family(db: Db, council: Council) -> Attendance:
    """While no step is open."""
    rows = await _SEATS.rows(db, family_id=council.family_id)
    return Attendance(
        {row["session_id"] for row in rows if row["answered"]},
        {row["session_id"] for row in rows if row["answered"] != row["asked"]},
    )
