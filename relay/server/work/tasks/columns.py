"""The board by state. It costs the same however many tasks a room has."""

from typing import get_args

from relay.server.platform.db.sql import Db, Sql
from relay.server.work.tasks import board
from relay.server.work.tasks.rules import ENDED
from relay.server.work.tasks.schemas import ColumnName, ColumnsQuery, TaskColumn, TaskColumns, TaskState
from relay.server.work.tasks.tables import ON_BOARD

PAGE = 20
MOST_COUNTED = 1000
_NEWEST = 2**63 - 1

_IN_STATE = f"room_id = :room_id AND state = wanted AND {ON_BOARD}"
_PAGES = board.select(f"""
    SELECT page.* FROM unnest(CAST(:states AS text[]), CAST(:cursors AS bigint[])) asked (wanted, below),
    LATERAL (
        SELECT * FROM tasks WHERE {_IN_STATE} AND entry_id < below ORDER BY entry_id DESC LIMIT {PAGE + 1}
    ) page
""")
_COUNTS = Sql(f"""
    SELECT wanted, (
        SELECT count(*)
        FROM (SELECT FROM tasks WHERE {_IN_STATE} ORDER BY entry_id LIMIT {MOST_COUNTED + 1}) few
    ) FROM unnest(CAST(:states AS text[])) wanted
""")


def _column_of(state: str) -> str:
    return "ended" if state in ENDED else state


async def read(db: Db, credential: bytes, room_id: str, query: ColumnsQuery) -> TaskColumns:
    view = await board.view_of(db, credential, room_id, query.viewer)
    states = [*get_args(TaskState)]
    cursors = [getattr(query, _column_of(each)) or _NEWEST for each in states]
    rows = await _PAGES.rows(db, room_id=room_id, states=states, cursors=cursors)
    rows.sort(key=lambda row: -row["entry_id"])
    counts = await _COUNTS.rows(db, room_id=room_id, states=states)

    def column(name: ColumnName) -> TaskColumn:
        own = [row for row in rows if _column_of(row["state"]) == name]
        count = sum(count for state, count in counts if _column_of(state) == name)
        found: TaskColumn = {
            "name": name,
            "count": min(count, MOST_COUNTED),
            "count_is_cut": count > MOST_COUNTED,
            "tasks": [view(board.shown(row)) for row in own[:PAGE]],
        }
        return {**found, "next": own[PAGE - 1]["entry_id"]} if len(own) > PAGE else found

    return {"columns": [*map(column, get_args(ColumnName))]}
