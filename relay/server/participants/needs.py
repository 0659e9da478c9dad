"""What waits for a participant: questions it owes, approvals it may give, tasks, a room that paused itself.

Every client's list and every notice come from the one statement here.
"""

from collections.abc import Sequence
from typing import Annotated, Literal, NotRequired, cast

from pydantic import Field

from relay.server.access.key_credential import may_moderate
from relay.server.access.machines.operations import Machine
from relay.server.access.presence import display_name
from relay.server.access.presence.access import HORIZON
from relay.server.access.presence.schemas import AuthorDisplayName
from relay.server.access.rooms.access import MODERATORS
from relay.server.messages.entries import events
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.entries.text import title_from
from relay.server.messages.history.operations import AUTHOR
from relay.server.participants.read_marker import MARKER, OPEN_DELIVERIES, is_unread
from relay.server.participants.unread import OF_KEY, own_names
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.shapes import MAX_INTEGER, Answer, EntryId, Id, Input, Natural, Omittable
from relay.server.work.councils.tables import IS_RUNNING
from relay.server.work.rounds.prose import revisit
from relay.server.work.tasks import board, prose, watch
from relay.server.work.tasks.schemas import Concern

_MOST = 200


class NeedsQuery(Input):
    after: Annotated[
        Omittable[Annotated[str, Field(pattern=r"^[01]\.[0-9]{1,16}\.[0-9a-f-]{36}$")]],
        Field(description="The `next` of the page before."),
    ] = None


class Need(Answer):
    kind: Annotated[
        Literal["question", "approval", "paused", "task"],
        Field(description="An `approval` has the `round_id` or `council_id` to rule on."),
    ]
    room_id: Id
    room_name: str
    session_id: Annotated[Id, Field(description="The participant that it waits for.")]
    name: str
    entry_id: EntryId
    thread_id: EntryId
    round_id: NotRequired[EntryId]
    council_id: NotRequired[EntryId]
    task_id: NotRequired[Annotated[EntryId, Field(description="A question has it if it offers that task.")]]
    returned: NotRequired[Annotated[bool, Field(description="That task was sent back to its holder.")]]
    concern: NotRequired[Concern]
    author_title: str
    author_machine_name: NotRequired[str]
    author_display_name: AuthorDisplayName
    created_at: Natural
    summary: Annotated[str, Field(description="The entry's title or first line, or a revisit's reason.")]
    unread: bool


class Needs(Answer):
    """Pauses, approvals and tasks come first, and then questions, the newest first."""

    entries: list[Need]
    has_more: bool
    next: NotRequired[Annotated[str, Field(description="Give it as `after` for the rest.")]]


_ORDER = "need.kind = 'question', -need.entry_id, CAST(session.session_id AS text) COLLATE \"C\""


# Whose tasks `session` decides on: its own, and as a moderator those of requesters who are not here.
# It steps from one requester to the next, so it costs no more for their having many tasks.
_REQUESTERS = """
    WITH RECURSIVE found (id) AS (
        SELECT CAST('00000000-0000-0000-0000-000000000000' AS uuid) WHERE moderates AND room.has_tasks
        UNION ALL
        SELECT (
            SELECT requester_id FROM tasks
            WHERE room_id = room.room_id AND requester_id > id AND concern_id IS NOT NULL
            ORDER BY requester_id LIMIT 1
        ) FROM found WHERE id IS NOT NULL
    )
    SELECT id FROM found WHERE id <> session.session_id AND (
        SELECT expires_at > relay_now() FROM sessions WHERE room_id = room.room_id AND session_id = id
    ) IS NOT true
    UNION ALL SELECT session.session_id WHERE room.has_tasks
"""


def _needs(sessions: str, questions: str, tasks: str, most: int) -> Sql:
    # A page's first question may have ended the page before, so each name gives two more than a page.
    return Sql(f"""
        SELECT need.*, entry.*, task.*, {is_unread("need.entry_id")} AS unread
        FROM (
            SELECT need.*, room.room_id, room.name AS room_name, session.machine_id, session.session_id,
                session.title AS name
            FROM sessions session JOIN rooms room USING (room_id) JOIN tenants host USING (tenant_id),
            LATERAL (SELECT :may_moderate AND session.machine_id IN ({MODERATORS}) AS moderates) role,
            LATERAL (
                SELECT 'paused' AS kind, room.paused_after AS entry_id, NULL::bigint AS round_id,
                    NULL::bigint AS council_id
                WHERE moderates AND room.paused_after IS NOT NULL AND room.paused_by_thread IS NOT NULL
                UNION ALL
                SELECT 'approval', request_entry_id, round_id, NULL FROM rounds
                WHERE moderates AND room_id = room.room_id AND request_entry_id IS NOT NULL
                UNION ALL
                SELECT 'approval', (move ->> 'request_entry_id')::bigint, NULL, council_id
                FROM councils council, LATERAL (
                    SELECT move FROM council_steps WHERE room_id = council.room_id
                        AND council_id = council.council_id
                    ORDER BY position DESC LIMIT 1
                ) step
                WHERE moderates AND session.person AND room_id = room.room_id AND {IS_RUNNING}
                    AND move ->> 'state' = 'awaiting' AND due_at + 0 > relay_now()
                UNION ALL
                SELECT 'task', concern_id, NULL, NULL FROM ({_REQUESTERS}) requester, LATERAL (
                    SELECT concern_id FROM tasks task {watch.HOLDER}
                    WHERE task.room_id = room.room_id AND requester_id = requester.id AND {tasks}
                        AND {watch.CONCERN} IS NOT NULL
                    ORDER BY concern_id DESC LIMIT {_MOST + 2}
                ) concern
                UNION ALL
                SELECT 'question', entry_id, NULL, NULL FROM (
                    {OPEN_DELIVERIES} AND reply_required AND {questions}
                    ORDER BY entry_id DESC LIMIT {_MOST + 2}
                ) owed
            ) need
            WHERE {sessions} AND room.deleted_at IS NULL AND host.suspended_at IS NULL
            ORDER BY {_ORDER} LIMIT {most}
        ) need
        CROSS JOIN LATERAL (SELECT need.machine_id, need.room_id, need.session_id) session {MARKER},
        LATERAL (
            SELECT thread_id, created_at, author_session_id, {AUTHOR},
                coalesce(title, left(content, 200)) AS summary, {events.OF_ENTRY} AS event
            FROM entries entry WHERE room_id = need.room_id AND entry_id = need.entry_id LIMIT 1
        ) entry
        LEFT JOIN LATERAL (
            SELECT task_id, {board.TITLE} AS task_title,
                CASE WHEN need.kind = 'task' THEN concern END AS concern
            FROM tasks task WHERE room_id = need.room_id AND task_id = entry.thread_id
                AND (need.kind = 'task' OR offer_id = need.entry_id)
            LIMIT 1
        ) task ON true
    """)


_OF_MACHINE = _needs(
    f"""session.machine_id = :machine_id AND session.standing_ms IS NOT NULL AND {OF_KEY}
        AND ({_ORDER}) > (:in_questions, -CAST(:entry_id AS bigint), :session_id)""",
    f"entry_id <= least({HORIZON}, CASE WHEN :in_questions THEN CAST(:entry_id AS bigint) END)",
    "NOT :in_questions AND concern_id <= :entry_id",
    _MOST + 1,
)
# A pause holds a question back from an agent, and not from whoever is told on its behalf.
_BETWEEN = _needs(
    """session.room_id = :room_id AND session.session_id = :session_id
        AND need.entry_id BETWEEN :first AND :last""",
    "entry_id BETWEEN :first AND :last",
    "concern_id BETWEEN :first AND :last",
    10 * _MOST,
)


def _need(row: Row) -> Need:
    fields = {name: row[name] for name in Need.__annotations__ if row.get(name) is not None}
    fields["author_display_name"] = display_name.of_author(fields)
    summary = row["summary"]
    if row["kind"] == "approval":
        # Every request to revisit has the same first line, and a gate's sets names in backticks.
        reason = events.marked(summary, events.read(row["event"])).part("reason")
        summary = revisit(row["round_id"], reason).text if reason else summary.replace("`", "")
    elif row["task_id"]:
        event = events.read(row["event"])
        if row["kind"] == "question" and event and event["type"] == "task.returned":
            fields["returned"] = True
        said = prose.note(events.marked(summary, event))
        pieces = row["task_title"][:100], row["concern"] and prose.CONCERNS[row["concern"]], said
        summary = ": ".join(filter(None, pieces))
    return cast(Need, fields | {"summary": title_from(summary)})


def cursor(last: Need) -> str:
    """Where the list goes on. Several names may owe one question."""
    return f"{last['kind'] == 'question':d}.{last['entry_id']}.{last['session_id']}"


async def of_machine(db: Db, machine: Machine, after: str | None = None) -> Needs:
    part, entry_id, session_id = (after or f"0.{MAX_INTEGER}.").split(".")
    place = {"in_questions": part == "1", "entry_id": int(entry_id), "session_id": session_id}
    rows = await _OF_MACHINE.rows(
        db, **own_names(machine), may_moderate=may_moderate(machine.credential), **place
    )
    rows.sort(key=lambda row: (row["kind"] == "question", -row["entry_id"], row["session_id"]))

    def wrap(entries: list[Need], has_more: bool) -> Needs:
        page: Needs = {"entries": entries, "has_more": has_more}
        if has_more:
            page["next"] = cursor(entries[-1])
        return page

    return wrap(*fit([*map(_need, rows)], _MOST, wrap))


async def among(db: Db, room_id: str, session_id: str, entry_ids: Sequence[int]) -> list[Need]:
    """Those of up to 200 entries, written by others, that wait for this participant. Oldest first."""
    span = {"first": min(entry_ids), "last": max(entry_ids)}
    rows = await _BETWEEN.rows(db, may_moderate=True, room_id=room_id, session_id=session_id, **span)
    wanted = (row for row in rows if row["entry_id"] in entry_ids and row["author_session_id"] != session_id)
    return sorted(map(_need, wanted), key=lambda each: each["entry_id"])
