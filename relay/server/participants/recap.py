"""What an agent that has forgotten, or is about to stop, is reminded of."""

from collections.abc import Sequence

from relay.server.access.presence import display_name
from relay.server.messages.entries import events
from relay.server.messages.history.operations import AUTHOR
from relay.server.participants.schemas import Subject
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.work.tasks import board
from relay.server.work.tasks.schemas import BoardQuery, Task
from relay.shared.task_standing import GIVING_WORK

_SUBJECT_CHARACTERS = 120
_MOST_TASKS = 200

# What a round or a council asks again begins with the relay's words, so its thread's title says more.
_SUBJECTS = Sql(f"""
    SELECT entry.entry_id, entry.thread_id, {AUTHOR}, noted.type, coalesce(entry.title, CASE
        WHEN noted.type IS NULL THEN left(entry.content, 1000)
        ELSE (SELECT title FROM entries WHERE room_id = :room_id AND entry_id = entry.thread_id LIMIT 1)
    END, '') AS subject
    FROM unnest(CAST(:entry_ids AS bigint[])) chosen,
    LATERAL (SELECT * FROM entries WHERE room_id = :room_id AND entry_id = chosen LIMIT 1) entry,
    LATERAL (SELECT {events.OF_ENTRY} -> 0 ->> 'type' AS type) noted
""")


async def of_session(
    db: Db, credential: bytes, room_id: str, session_id: str, owed: Sequence[int]
) -> tuple[list[Task], list[Subject]]:
    query = BoardQuery.model_construct(scope="held", holder=session_id, limit=_MOST_TASKS)
    tasks = (await board.page(db, credential, room_id, query))["tasks"]
    rows = await _SUBJECTS.rows(db, room_id=room_id, entry_ids=owed) if owed else []
    return tasks, [_subject(row) for row in rows]


def _subject(row: Row) -> Subject:
    words = " ".join(row["subject"].split())
    subject: Subject = {
        "entry_id": row["entry_id"],
        "author_display_name": display_name.of_author(dict(row)),
        "subject": words if len(words) <= _SUBJECT_CHARACTERS else f"{words[: _SUBJECT_CHARACTERS - 1]}…",
    }
    if row["type"] in GIVING_WORK:
        subject["task_id"] = row["thread_id"]
    return subject
