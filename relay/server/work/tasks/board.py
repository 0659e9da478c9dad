"""Reading tasks. Their text is read from their entries each time, so a redaction reaches it."""

from typing import cast

from relay.server.access.presence import display_name, roster
from relay.server.access.presence.attention import ATTENTION
from relay.server.access.presence.schemas import PresentTask, Roster
from relay.server.access.rooms.access import require_member
from relay.server.messages.entries import events
from relay.server.messages.entries.page_limit import fit
from relay.server.platform.db.sql import Db, Row, Sql, without_nulls
from relay.server.work.tasks import prose, store
from relay.server.work.tasks.schemas import Board, BoardQuery, Task
from relay.server.work.tasks.tables import HELD, HELD_BY_ANYBODY, UNFINISHED
from relay.server.work.tasks.watch import CONCERN, HOLDER

# Of `task`.
TITLE = "(SELECT title FROM entries WHERE room_id = task.room_id AND entry_id = task.task_id)"
# A change's own words are short, so its reason begins within this.
NOTE_CHARACTERS = 1000


def _tasks(selection: str) -> Sql:
    return Sql(f"""
        SELECT task.task_id, task.state, {CONCERN} AS concern, after_ids AS after, waits_for, task.entry_id,
            changed_at, requester_id AS requester_session_id, requester_person, opening.*, latest.*,
            holder_id AS holder_session_id, holder_machine_id, coalesce(holder.title, holder_title) AS holder,
            (SELECT name FROM machines WHERE machine_id = holder_machine_id) AS holder_machine_name,
            (SELECT CASE WHEN by_copy THEN 'away' ELSE {ATTENTION} END FROM (SELECT holder.*) session)
                AS holder_attention
        FROM ({selection}) task {HOLDER}, LATERAL (
            SELECT title, created_at, content, {events.OF_ENTRY} AS event, author_title AS requester,
                author_machine_id AS requester_machine_id,
                (SELECT name FROM machines WHERE machine_id = author_machine_id) AS requester_machine_name
            FROM entries entry WHERE room_id = task.room_id AND entry_id = task.task_id LIMIT 1
        ) opening LEFT JOIN LATERAL (
            SELECT left(content, {NOTE_CHARACTERS}) AS said, {events.OF_ENTRY} AS change
            FROM entries entry WHERE room_id = task.room_id AND entry_id = task.entry_id LIMIT 1
        ) latest ON true
    """)


def _page(rows: str) -> Sql:
    return _tasks(f"""
        SELECT * FROM tasks WHERE room_id = :room_id AND {rows} AND task_id > :after
        ORDER BY task_id LIMIT :rows
    """)


_ONE = _tasks(f"SELECT * FROM tasks WHERE {store.ONE}")
_PAGES = {
    "all": _page("true"),
    "unfinished": _page(UNFINISHED),
    "held": _page(HELD_BY_ANYBODY),
    "claims": _page(f"{HELD_BY_ANYBODY} AND has_claims"),
}
# In the order in which one is its holder's present task.
_HELD_STATES = "unnest(ARRAY['working', 'blocked', 'offered', 'review']) held_state"
_IN_STATE = f"room_id = :room_id AND {HELD} AND state = held_state"
_OF_HOLDER = _tasks(f"""
    SELECT held.* FROM {_HELD_STATES}, LATERAL (
        SELECT * FROM tasks WHERE holder_id = :holder AND {_IN_STATE} AND task_id > :after
            AND (has_claims OR :scope <> 'claims')
        ORDER BY task_id LIMIT :rows
    ) held
""")
_PRESENT = Sql(f"""
    SELECT session.session_id, task.task_id, task.state, {TITLE} AS title FROM sessions session, LATERAL (
        SELECT held.* FROM {_HELD_STATES}, LATERAL (
            SELECT room_id, task_id, state FROM tasks WHERE holder_id = session.session_id AND {_IN_STATE}
            ORDER BY task_id LIMIT 1
        ) held LIMIT 1
    ) task
    WHERE session.room_id = :room_id AND (SELECT has_tasks FROM rooms WHERE room_id = :room_id)
""")


def _task(row: Row) -> Task:
    fields = {name: value for name, value in without_nulls(row).items() if name in Task.__annotations__}
    text = events.marked(row["content"], events.read(row["event"]))
    if done_when := text.part("done_when"):
        fields["done_when"] = done_when
    if note := prose.note(events.marked(row["said"] or "", events.read(row["change"]))):
        fields["note"] = note
    if row["holder_machine_name"]:
        fields["holder_display_name"] = display_name.full_name(row["holder_machine_name"], row["holder"])
    fields |= {
        "holder": row["holder"],
        "requester_display_name": display_name.full_name(row["requester_machine_name"], row["requester"]),
        "files": [text.text[each["start"] : each["end"]] for each in text.parts if each["role"] == "claim"],
        "ready": not row["waits_for"],
        "status": prose.status(row["state"], row["concern"], row["waits_for"]),
    }
    return cast(Task, fields)


async def get(db: Db, room_id: str, task_id: int) -> Task:
    """For a caller that is already authorised."""
    if row := await _ONE.row(db, room_id=room_id, task_id=task_id):
        return _task(row)
    raise store.no_such_task(task_id)


async def one(db: Db, credential: bytes, room_id: str, task_id: int) -> Task:
    await require_member(db, credential, room_id)
    return await get(db, room_id, task_id)


async def page(db: Db, credential: bytes, room_id: str, query: BoardQuery) -> Board:
    await require_member(db, credential, room_id)
    statement = _OF_HOLDER if query.holder else _PAGES[query.scope]
    rows = await statement.rows(db, room_id=room_id, rows=query.limit + 1, **vars(query))
    rows.sort(key=lambda row: row["task_id"])

    def wrap(tasks: list[Task], has_more: bool) -> Board:
        return {"tasks": tasks, "has_more": has_more}

    return wrap(*fit([*map(_task, rows[: query.limit + 1])], query.limit, wrap))


async def with_present_tasks(db: Db, credential: bytes, room_id: str) -> Roster:
    """The room's participants, each with the task that it is at."""
    found = await roster.participants(db, credential, room_id)
    present = {row["session_id"]: row for row in await _PRESENT.rows(db, room_id=room_id)}
    for each in found["sessions"]:
        if row := present.get(each["session_id"]):
            each["task"] = PresentTask(task_id=row["task_id"], title=row["title"], state=row["state"])
    return found
