"""What has come of a room since a moment, counted and listed, with no model."""

from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import Field

from relay.server.access.rooms.access import require_member
from relay.server.messages.history import operations as history
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.shapes import Answer, Digits, EntryId, Input, Natural
from relay.server.work.rounds.schemas import Outcome

_LISTED = 20
_THREADS = 5
# So that a long absence from a busy room costs no more than a short one.
_ROUNDS_LOOKED_AT = 2000
_ENTRIES_COUNTED = 20_000


class CatchUpQuery(Input):
    since: Annotated[Digits[Natural], Field(description="Unix milliseconds.")]


class Happened(Answer):
    thread_id: Annotated[EntryId, Field(description="It is also the id of a round or a council.")]
    title: str


class Decided(Happened):
    entry_id: EntryId
    summary: Annotated[str, Field(description="The decision's first 200 characters.")]


class Ended(Happened):
    outcome: Outcome
    cancelled: NotRequired[bool]


class BusyThread(Happened):
    new_entries: Annotated[Natural, Field(description="Among the room's latest 20,000.")]


class CatchUp(Answer):
    """The latest 20 of each, and the 5 busiest threads. A council's steps are not listed."""

    decisions: list[Decided]
    councils: list[Ended]
    rounds: list[Ended]
    threads: list[BusyThread]
    more: NotRequired[
        Annotated[
            list[Literal["decisions", "councils", "rounds"]], Field(description="The lists that were cut.")
        ]
    ]


def _title(thread: str) -> str:
    return (
        f"coalesce((SELECT title FROM entries WHERE room_id = :room_id AND entry_id = {thread}), '') AS title"
    )


def _is_no_step(thread: str) -> str:
    return f"(SELECT true FROM council_steps WHERE thread_id = {thread}) IS NULL"


_LISTS = {
    "decisions": Sql(f"""
        SELECT entry_id, round_id AS thread_id, {_title("decision.round_id")}, summary FROM (
            SELECT * FROM decisions WHERE room_id = :room_id AND entry_id >= :first
            ORDER BY entry_id DESC LIMIT {_LISTED + 1}
        ) decision, LATERAL (
            SELECT created_at, left(content, least(length, 200)) AS summary FROM entries
            WHERE room_id = :room_id AND entry_id = decision.entry_id LIMIT 1
        ) entry
        WHERE created_at >= :since ORDER BY entry_id DESC
    """),
    "councils": Sql(f"""
        SELECT council_id AS thread_id, {_title("council.council_id")}, outcome,
            cancelled_by IS NOT NULL AS cancelled
        FROM (
            SELECT council_id, parent_id, outcome, cancelled_by, ended_at FROM councils
            WHERE room_id = :room_id
            ORDER BY council_id DESC LIMIT {_ROUNDS_LOOKED_AT}
        ) council
        WHERE ended_at >= :since AND parent_id IS NULL ORDER BY ended_at DESC LIMIT {_LISTED + 1}
    """),
    "rounds": Sql(f"""
        SELECT round_id AS thread_id, {_title("round.round_id")}, outcome FROM (
            SELECT round_id FROM rounds WHERE room_id = :room_id
            ORDER BY round_id DESC LIMIT {_ROUNDS_LOOKED_AT}
        ) round, LATERAL (
            SELECT outcome, closed_at FROM revisions WHERE round_id = round.round_id
            ORDER BY revision DESC LIMIT 1
        ) latest
        WHERE closed_at >= :since AND {_is_no_step("round.round_id")}
        ORDER BY closed_at DESC LIMIT {_LISTED + 1}
    """),
    "threads": Sql(f"""
        SELECT thread_id, {_title("busy.thread_id")}, new_entries FROM (
            SELECT thread_id, count(*) AS new_entries FROM (
                SELECT thread_id, created_at FROM entries WHERE room_id = :room_id AND entry_id >= :first
                ORDER BY entry_id DESC LIMIT {_ENTRIES_COUNTED}
            ) entry
            WHERE created_at >= :since GROUP BY thread_id ORDER BY 2 DESC, 1 DESC LIMIT {_ROUNDS_LOOKED_AT}
        ) busy
        WHERE {_is_no_step("busy.thread_id")} ORDER BY 3 DESC, 1 DESC LIMIT {_THREADS}
    """),
}


async def catch_up(db: Db, credential: bytes, room_id: str, since: int) -> CatchUp:
    await require_member(db, credential, room_id)
    span = {"room_id": room_id, "since": since, "first": await history.first_at(db, room_id, since)}
    found: dict[str, Any] = {name: [*map(dict, await each.rows(db, **span))] for name, each in _LISTS.items()}
    if cut := [name for name, items in found.items() if len(items) > _LISTED]:
        found |= {name: found[name][:_LISTED] for name in cut} | {"more": cut}
    return cast(CatchUp, found)
