"""Appending to a room's log. Every entry goes through `append_all`.

The log never skips. Sequence values commit out of order, so a writer locks the room, only then draws its
id, and keeps the lock until it commits. Within a room, ids therefore become visible in rising order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from relay.server.access.presence.access import LIVE
from relay.server.access.presence.operations import RELAY_SESSION, RELAY_TITLE, is_person
from relay.server.access.presence.roster import moderators_to_tell
from relay.server.access.rooms.lock import LockedRoom
from relay.server.access.tenants.operations import SERVER, check_quota
from relay.server.messages.attachments import claims
from relay.server.messages.attachments.rules import notice as files_notice
from relay.server.messages.entries import changes, events, pages, ping_budget, rules, search_index, words
from relay.server.messages.entries.events import Marked, mark
from relay.server.messages.entries.rules import Placement, Policy, Post, Session
from relay.server.messages.entries.schemas import Entry, EntryEvent
from relay.server.messages.entries.text import CONTENT_BYTES, title_from
from relay.server.messages.outbox import enqueue
from relay.server.platform.db import disk, hints
from relay.server.platform.db.sql import Row, Sql, as_asked, asked_rows, id_list
from relay.server.platform.shapes import MAX_INTEGER
from relay.shared.errors import Code, Refusal


class Author(NamedTuple):
    session_id: str
    machine_id: str | None
    title: str
    person: bool


class Limits(NamedTuple):
    """What an entry is held to. The relay's own have no limits, and text that was admitted has no quota."""

    max_bytes: int | None = None
    stored_bytes: int | None = None
    ping_budget: int | None = None
    # What the disk must have room for, unless it is an owed reply.
    disk_use: disk.Use | None = None

    @property
    def are_set(self) -> bool:
        """Then one entry changes what the next may do."""
        return self.max_bytes is not None or self.ping_budget is not None


RELAY = Author(RELAY_SESSION, None, RELAY_TITLE, person=False)
_NO_LIMITS = Limits()


@dataclass(frozen=True, slots=True)
class Draft:
    """An entry that is ready to append."""

    room: LockedRoom
    author: Author
    post: Post
    placement: Placement
    limits: Limits = _NO_LIMITS
    # The room as `validate.prepare` read it, so that the rules that come next need not read it again.
    policy: Policy = rules.OPEN_ROOM
    paused: bool = False
    has_rounds: bool = False
    by_standing: bool = False
    has_tasks: bool = False


SESSIONS = f"""
    SELECT json_object_agg(
        session_id, json_build_array(machine_id, state, wake_allowed, {LIVE}, person, left(title, 80))
    )
    FROM sessions session WHERE room_id = :room_id
"""
_ALL_SESSIONS = Sql(SESSIONS)

_DRAW_ID = Sql("SELECT nextval('entry_ids')")


def _answered(which: str, reply_entry_id: str) -> str:
    """Two tables for a WITH, which note that some deliveries are answered."""
    return f"""
        answered AS (
            UPDATE deliveries SET state = 'replied', reply_entry_id = {reply_entry_id} WHERE {which}
            RETURNING *
        ), recorded AS ({changes.of_replies("answered")})
    """


_POSTS = asked_rows(
    room_id="uuid",
    drawn_id="bigint",
    thread_id="bigint",
    reply_to="bigint",
    author_session_id="uuid",
    machine_id="uuid",
    author_title="text",
    by_person="boolean",
    kind="text",
    title="text",
    content="text",
    reply_required="boolean",
    in_step="text",
    key_hash="bytea",
    fingerprint="bytea",
    recipients="uuid[]",
    machines="uuid[]",
    states="text",
    words="text",
    labels="text",
    size="integer",
    ahead="integer",
)
# Rows are updated by their places, which their rooms' locks keep still. A join could be planned as a scan.
_INSERTS = f"""
    post AS MATERIALIZED (
        SELECT asked.*, coalesce(drawn_id, nextval('entry_ids')) AS entry_id, room.ctid AS room_place,
            (SELECT relay_now()) AS created_at, (room.appended + ahead) / {words.SHELF_ENTRIES} AS shelf
        FROM {_POSTS}, LATERAL (SELECT ctid, appended FROM rooms WHERE room_id = asked.room_id LIMIT 1) room
    ), entry AS (
        INSERT INTO entries (
            room_id, entry_id, thread_id, created_at, reply_to, author_session_id, author_machine_id,
            reply_required, author_title, kind, title, content, ping, key_hash, fingerprint,
            by_person, in_step, shelf, words
        )
        SELECT room_id, entry_id, coalesce(thread_id, entry_id), created_at, reply_to, author_session_id,
            machine_id, reply_required, author_title, kind, title, content, recipients, key_hash, fingerprint,
            by_person, in_step, shelf,
            to_tsvector('relay_words', words) || array_to_tsvector(
                string_to_array(labels, ' ') || {words.shelf_label("shelf", "room_id")}
            )
        FROM post
    ), delivered AS (
        INSERT INTO deliveries (room_id, entry_id, thread_id, reply_required, session_id, machine_id, state)
        SELECT room_id, entry_id, coalesce(thread_id, entry_id), reply_required, recipient.*
        FROM post, unnest(recipients, machines, string_to_array(states, ' ')) recipient
    ), thread AS (
        INSERT INTO threads (room_id, thread_id, last_entry_id, last_entry_at, entry_count)
        SELECT room_id, coalesce(thread_id, entry_id), entry_id, created_at, 1 FROM post
        ON CONFLICT (room_id, thread_id) DO UPDATE SET last_entry_id = excluded.last_entry_id,
            last_entry_at = excluded.last_entry_at, entry_count = threads.entry_count + 1
    ), counted AS (
        UPDATE rooms SET (last_entry_id, entry_count, appended, stored_bytes, {search_index.NOTED}) = (
            SELECT entry.entry_id, entry_count + added, appended + added, stored_bytes + size,
                {search_index.NOTE_APPEND}
            FROM (
                SELECT max(entry_id) AS entry_id, max(created_at) AS created_at, count(*) AS added,
                    sum(size) AS size
                FROM post WHERE room_id = rooms.room_id
            ) entry
        )
        WHERE ctid = ANY (ARRAY(SELECT room_place FROM post))
    )
"""
_WRITTEN = "SELECT entry_id, coalesce(thread_id, entry_id), created_at FROM post"
_ITS_REQUEST = "room_id = post.room_id AND entry_id = post.reply_to AND session_id = post.author_session_id"
_ANSWERS = _answered(
    f"ctid = ANY (ARRAY(SELECT (SELECT ctid FROM deliveries WHERE {_ITS_REQUEST}) FROM post))",
    "(SELECT entry_id FROM post WHERE reply_to = deliveries.entry_id)",
)
# Postgres sets up every part of a plan each time it runs one, so what answers nothing does without that part.
_APPEND = Sql(f"WITH {_INSERTS} {_WRITTEN}")
_APPEND_ANSWER = Sql(f"WITH {_INSERTS}, {_ANSWERS} {_WRITTEN}")
_ONE_DELIVERY = "room_id = :room_id AND entry_id = :entry_id AND session_id = :session_id"
_ANSWERED = Sql(f"WITH {_answered(_ONE_DELIVERY, ':reply_entry_id')} SELECT")


def sessions_in(found: dict[str, Any] | None) -> dict[str, Session]:
    return {session_id: Session(*row) for session_id, row in (found or {}).items()}


async def sessions_of(room: LockedRoom) -> dict[str, Session]:
    return sessions_in(await _ALL_SESSIONS.value(room.db, room_id=room.room_id))


async def stored_author(room: LockedRoom, session_id: str, machine_id: str, title: str) -> Author:
    """The author of what was written earlier and is appended now."""
    return Author(session_id, machine_id, title, await is_person(room, machine_id, session_id))


async def append(draft: Draft) -> Entry:
    [entry] = await append_all([draft])
    return entry


async def append_all(drafts: Sequence[Draft]) -> list[Entry]:
    """For drafts of one transaction, in different threads. None may change what was decided for another."""
    admitted, ahead = [await _admit(draft) for draft in drafts], dict[str, int]()
    for values in admitted:
        values["ahead"] = ahead[values["room_id"]] = ahead.get(values["room_id"], -1) + 1
    statement = _APPEND_ANSWER if any(draft.placement.answers for draft in drafts) else _APPEND
    written = await statement.rows(drafts[0].room.db, asked=as_asked(admitted))
    return [await _follow(*each) for each in zip(drafts, admitted, written, strict=True)]


def check_storage(draft: Draft, size: int) -> None:
    limits = draft.limits
    if limits.disk_use:
        disk.check_room(disk.Use.ESSENTIALS if draft.placement.owed else limits.disk_use)
    if limits.max_bytes is not None and not draft.placement.owed:
        check_quota("stored bytes", limits.max_bytes, (limits.stored_bytes or 0) + size)


def _listing_files(room: LockedRoom, entry_id: int, post: Post) -> Post:
    names, directions = files_notice(room.room_id, entry_id, post.files)
    text = events.marked(post.content, post.event) + mark("files", names) + mark("directions", directions)
    return post.worded(text, post.event or {"type": "files.attached"})


def check_space_for_files(room: LockedRoom, post: Post) -> None:
    """Judged with the longest id, so that an answer that was sealed still fits when it is unsealed."""
    over = len(_listing_files(room, MAX_INTEGER, post).content.encode()) - CONTENT_BYTES
    if over > 0:
        message = f"With its list of files, the text is {over:,} bytes too long. Shorten it, or attach it."
        raise Refusal(Code.INVALID_REQUEST, message)


async def announce(
    room: LockedRoom,
    text: Marked | str,
    event: EntryEvent,
    *,
    thread_id: int | None = None,
    to: Sequence[str] = (),
    in_step: rules.StepPart | None = None,
) -> Entry:
    """Append an entry of the relay's own."""
    sessions = await sessions_of(room) if to else {}
    placement = Placement(thread_id, [rules.patient_delivery(each, sessions) for each in sorted(to)])
    post = Post("informational", "", in_step=in_step).worded(text, event)
    return await append(Draft(room, RELAY, post, placement))


def _filed(post: Post, event: EntryEvent) -> Post:
    """What follows from an event for search and for unread counts."""
    if event["type"] in ("step.asked", "step.cancelled"):
        return replace(post, in_step="frame")
    advises = event["type"] == "council.ended" and event["outcome"] != "blocked"
    return replace(post, role=words.DECISION) if advises else post


@lru_cache(maxsize=4096)
def _labels(author: Author, kind: str, role: str | None) -> str:
    names = [("author", name) for name in (author.session_id, author.machine_id, author.title)]
    return " ".join(
        words.label(facet, value) for facet, value in [("kind", kind), ("role", role), *names] if value
    )


async def _admit(draft: Draft) -> dict[str, Any]:
    """Refuse it past the tenant's quota or the disk's room, or give the values to write."""
    room, author, post, placement = draft.room, draft.author, draft.post, draft.placement
    drawn_id, deliveries = None, placement.deliveries
    if post.event:
        post = _filed(post, post.event)
    if post.files:
        check_space_for_files(room, post)
        drawn_id = await _DRAW_ID.value(room.db)
        post = _listing_files(room, drawn_id, post)
    content = post.content
    size = len(content.encode())
    check_storage(draft, size)
    beginning = words.beginning(content)
    return {
        "room_id": room.room_id,
        "drawn_id": drawn_id,
        "thread_id": placement.thread_id,
        "kind": post.kind,
        "content": content,
        "event": post.event,
        "title": None if placement.thread_id else post.title or title_from(content),
        "reply_to": placement.answers.entry_id if placement.answers else None,
        "reply_required": post.reply_required,
        "author_session_id": author.session_id,
        "machine_id": author.machine_id,
        "author_title": author.title,
        "by_person": author.person,
        "in_step": post.in_step,
        "key_hash": post.key_hash,
        "fingerprint": post.fingerprint,
        "recipients": id_list([delivery.session_id for delivery in deliveries]),
        "machines": id_list([delivery.machine_id for delivery in deliveries]),
        "states": " ".join([delivery.state for delivery in deliveries]),
        "size": size,
        "words": "" if post.indexed_later else words.indexed(post.title, beginning),
        "has_more_words": beginning != content and not post.indexed_later,
        "labels": _labels(author, post.kind, post.role),
    }


async def _follow(draft: Draft, values: dict[str, Any], written: Row) -> Entry:
    """All that follows from a written entry."""
    room, post, placement = draft.room, draft.post, draft.placement
    (entry_id, thread_id, created_at), ping = written, [each.session_id for each in placement.deliveries]
    if values["event"]:
        await events.record(room, thread_id, entry_id, values["content"], values["event"])
    if values["has_more_words"]:
        await search_index.index_later(room, entry_id - 1, entry_id)
    await enqueue.entry(room, entry_id, ping if post.reply_required else ())
    hints.note(room.room_id, hints.LOG, *map(hints.inbox_of, ping))
    if placement.answers:
        hints.note(room.room_id, hints.CHANGES)
    await claims.claim(room, entry_id, post.files)
    if draft.limits.ping_budget and ping:
        await _pause_past_budget(room, thread_id)
    replies = (
        [(each.session_id, each.state, None) for each in placement.deliveries]
        if post.reply_required
        else None
    )
    head = entry_id, thread_id, post.kind, values["content"], draft.author.session_id, created_at
    return pages.entry_of(
        room.room_id, (*head, ping, values["title"], values["reply_to"], post.reply_required, replies)
    )


async def _pause_past_budget(room: LockedRoom, thread_id: int) -> None:
    if notice := await ping_budget.overrun(room, thread_id):
        # The notice comes before the pause, so that it reaches a moderator that is an agent too.
        event: EntryEvent = {"type": "room.paused", "entry_id": thread_id}
        told = await announce(room, notice, event, to=await moderators_to_tell(room.db, room.room_id))
        await enqueue.for_moderators(room, told["entry_id"])
        await ping_budget.pause(room, SERVER, thread_id)


async def mark_answered(room: LockedRoom, entry_id: int, session_id: str, reply_entry_id: int) -> None:
    await _ANSWERED.run(
        room.db, room_id=room.room_id, entry_id=entry_id, session_id=session_id, reply_entry_id=reply_entry_id
    )
    hints.note(room.room_id, hints.CHANGES)
