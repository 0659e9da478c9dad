"""All that a participant looks at first, which the relay gives in one answer."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from relay.client.calls import Calls
from relay.client.room import milliseconds
from relay.client.shapes import (
    CatchUp,
    Member,
    Need,
    Overlap,
    Rules,
    Sent,
    Session,
    Task,
    Thread,
    UnreadCount,
)


class Status(NamedTuple):
    rules: Rules
    members: list[Member]
    sessions: list[Session]
    counts: list[UnreadCount]
    needs: list[Need]
    owed: list[int]
    more_owed: int
    sent: list[Sent]
    threads: list[Thread]
    held_tasks: list[Task]
    other_tasks: list[Task]
    more_tasks: bool
    overlaps: list[Overlap]
    catch_up: CatchUp | None


def sent_before(calls: Calls, before: int | None) -> Iterator[Any]:
    while page := calls.get(f"{calls.own}/sent", before=before):
        yield from page
        before = page[-1]["entry_id"]


def needs_from(calls: Calls, page: Any) -> list[Need]:
    """Those of a page, and of all that follow it."""
    pages = [page]
    while after := pages[-1].get("next"):
        pages.append(calls.connection.get("/relay/v1/needs", after=after))
    return [Need.read(each) for page in pages for each in page["entries"]]


def read_status(calls: Calls, since: datetime | None) -> Status:
    found = calls.get(f"{calls.own}/status", since=milliseconds(since))
    if found["more_sent"]:
        found["sent"] += sent_before(calls, found["sent"][-1]["entry_id"])
    return Status(
        Rules.read(found["room"]),
        [*map(Member.read, found["members"])],
        [*map(Session.read, found["sessions"])],
        [*map(UnreadCount.read, found["counts"])],
        needs_from(calls, found["needs"]),
        found["owed"],
        found["more_owed"],
        [*map(Sent.read, found["sent"])],
        [*map(Thread.read, found["threads"])],
        [*map(Task.read, found["held_tasks"])],
        [*map(Task.read, found["other_tasks"])],
        found["more_tasks"],
        [*map(Overlap.read, found["overlaps"])],
        CatchUp.read(found["catch_up"]) if since else None,
    )
