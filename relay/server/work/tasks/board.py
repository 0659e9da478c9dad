"""Reading tasks. Their text is read from their entries each time, so a redaction reaches it."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from relay.server.access.key_credential import acts_as, may_moderate
from relay.server.access.presence import display_name, roster
from relay.server.access.presence.attention import ATTENTION
from relay.server.access.presence.schemas import PresentTask, Roster
from relay.server.access.rooms.access import MODERATORS, require_member
from relay.server.messages.entries import events
from relay.server.messages.entries.page_limit import fit
from relay.server.platform.db.sql import Db, Row, Sql, without_nulls
from relay.server.work.tasks import prose, rules, store
from relay.server.work.tasks.rules import Holder, Stage
from relay.server.work.tasks.schemas import Board, BoardQuery, Task
from relay.server.work.tasks.tables import HELD, HELD_BY_ANYBODY, UNFINISHED
from relay.server.work.tasks.watch import CONCERN, HOLDER

# Of `task`.
TITLE = "(SELECT title FROM entries WHERE room_id = task.room_id AND entry_id = task.task_id)"
# A change's own words are short, so its reason begins within this.
NOTE_CHARACTERS = 1000


def select(selection: str) -> Sql:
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
    return select(f"""
        SELECT * FROM tasks WHERE room_id = :room_id AND {rows} AND task_id > :after
        ORDER BY task_id LIMIT :rows
    """)


_ONE = select(f"SELECT * FROM tasks WHERE {store.ONE}")
_PAGES = {
    "all": _page("true"),
    "unfinished": _page(UNFINISHED),
    "held": _page(HELD_BY_ANYBODY),
    "claims": _page(f"{HELD_BY_ANYBODY} AND has_claims"),
}
_HELD_STATES = "unnest(ARRAY['working', 'blocked', 'offered', 'review']) held_state"
_IN_STATE = f"room_id = :room_id AND {HELD} AND state = held_state"
_OF_HOLDER = select(f"""
    SELECT held.* FROM {_HELD_STATES}, LATERAL (
        SELECT * FROM tasks WHERE holder_id = :holder AND {_IN_STATE} AND task_id > :after
            AND (has_claims OR :scope <> 'claims')
        ORDER BY task_id LIMIT :rows
    ) held
""")
# A holder's present task is its first in this order. One that cannot begin yet comes last.
_PRESENT = Sql(f"""
    SELECT holder.session_id, task.task_id, task.state, task.waits_for, {CONCERN} AS concern, {TITLE} AS title
    FROM sessions holder, LATERAL (
        SELECT held.* FROM unnest(
            ARRAY['working', 'blocked', 'offered', 'review', 'offered'],
            ARRAY[false, false, false, false, true]
        ) wanted (held_state, may_wait), LATERAL (
            SELECT * FROM tasks WHERE holder_id = holder.session_id AND {_IN_STATE}
                AND (may_wait OR waits_for = '{{}}')
            ORDER BY task_id LIMIT 1
        ) held LIMIT 1
    ) task
    WHERE holder.room_id = :room_id AND (SELECT has_tasks FROM rooms WHERE room_id = :room_id)
""")
_MODERATES = Sql(f"SELECT :machine_id IN ({MODERATORS}) FROM rooms room WHERE room_id = :room_id")
_TITLE_OF_OWN = Sql("""
    SELECT title FROM sessions
    WHERE room_id = :room_id AND session_id = :session_id AND machine_id = :machine_id
""")


def shown(row: Row) -> Task:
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
        return shown(row)
    raise store.no_such_task(task_id)


async def moderates(db: Db, credential: bytes, room_id: str, machine_id: str | None) -> bool:
    return may_moderate(credential) and bool(
        await _MODERATES.value(db, room_id=room_id, machine_id=machine_id)
    )


async def view_of(db: Db, credential: bytes, room_id: str, viewer: str | None) -> Callable[[Task], Task]:
    """Authorise the caller, and give what adds its `actions` to a task. Another's session has none."""
    machine_id = await require_member(db, credential, room_id)
    if viewer is None or not machine_id:
        return lambda task: task
    title = await _TITLE_OF_OWN.value(db, room_id=room_id, session_id=viewer, machine_id=machine_id)
    if title is None or not acts_as(credential, viewer):
        return lambda task: {**task, "actions": []}
    by, rank = Holder(viewer, machine_id, title), await moderates(db, credential, room_id, machine_id)
    return lambda task: {**task, "actions": rules.allowed(_stage(task), by, moderates=rank)}


def _stage(task: Task) -> Stage:
    holder_id = task.get("holder_session_id")
    holder = Holder(holder_id, task.get("holder_machine_id"), task["holder"] or "") if holder_id else None
    stage = Stage(task["task_id"], task["state"], task["requester_session_id"], holder)
    return replace(stage, waits_for=task["waits_for"], concern=task.get("concern"))


async def one(db: Db, credential: bytes, room_id: str, task_id: int, viewer: str | None = None) -> Task:
    view = await view_of(db, credential, room_id, viewer)
    return view(await get(db, room_id, task_id))


async def page(db: Db, credential: bytes, room_id: str, query: BoardQuery) -> Board:
    await require_member(db, credential, room_id)
    statement = _OF_HOLDER if query.holder else _PAGES[query.scope]
    rows = await statement.rows(db, room_id=room_id, rows=query.limit + 1, **vars(query))
    rows.sort(key=lambda row: row["task_id"])

    def wrap(tasks: list[Task], has_more: bool) -> Board:
        return {"tasks": tasks, "has_more": has_more}

    return wrap(*fit([*map(shown, rows[: query.limit + 1])], query.limit, wrap))


async def with_present_tasks(db: Db, credential: bytes, room_id: str) -> Roster:
    """The room's participants, each with the task that it is at."""
    found = await roster.participants(db, credential, room_id)
    present = {row["session_id"]: row for row in await _PRESENT.rows(db, room_id=room_id)}
    for each in found["sessions"]:
        if row := present.get(each["session_id"]):
            status = prose.status(row["state"], row["concern"], row["waits_for"])
            each["task"] = PresentTask(
                task_id=row["task_id"], title=row["title"], state=row["state"], status=status
            )
    return found
