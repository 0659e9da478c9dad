"""Appending to a room's log: lock, read, decide in `rules`, write.

The log never skips. Sequence values commit out of order, so a writer locks the room, only then draws its
id, and keeps the lock until it commits. Within a room, ids therefore become visible in rising order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from relay.db import hints
from relay.db.sql import Db, Row, Sql, as_ids, id_list
from relay.entries import changes, reading, rules, words
from relay.entries.rules import Placement, Policy, Post, Request, Session
from relay.entries.schemas import Entry, Event
from relay.entries.text import title_from
from relay.errors import Code, Refusal
from relay.presence import standing
from relay.presence.access import HORIZON, LIVE, OWN_SESSION, SESSION_ACCESS, check_own_session
from relay.presence.operations import RELAY_SESSION, RELAY_TITLE
from relay.rooms.access import CALLER, lock_as_member
from relay.tenants.operations import check_quota

# Past this many targets it is cheaper to read the room's sessions than to pick them out.
_FEW_TARGETS = 16
_NOTHING = Post("informational", "")


class Author(NamedTuple):
    session_id: str
    machine_id: str | None
    title: str
    person: bool = False


RELAY = Author(RELAY_SESSION, None, RELAY_TITLE)


@dataclass(frozen=True, slots=True)
class Draft:
    """A post that the protocol allows, in a room that is locked."""

    room_id: str
    author: Author
    post: Post
    placement: Placement
    facts: Row
    policy: Policy


_SESSIONS = f"""
    SELECT json_object_agg(session_id, json_build_array(machine_id, state, wake_allowed, {LIVE}, person))
    FROM sessions session WHERE room_id = :room_id
"""
_ALL_SESSIONS = Sql(_SESSIONS)


def _facts(thread_exists: str, request: str) -> Sql:
    return Sql(f"""
        SELECT {SESSION_ACCESS}, machine.machine_id, session.title, session.state, session.wake_allowed,
            session.standing_ms, session.person, room.mode, room.director, room.ping_budget,
            room.paused_after, room.has_rounds, host.max_bytes,
            CASE WHEN host.max_bytes IS NOT NULL THEN (
                SELECT sum(stored_bytes)::bigint FROM rooms WHERE tenant_id = room.tenant_id
            ) END AS stored_bytes,
            stored.entry_id AS stored_id, stored.fingerprint,
            {thread_exists} AS thread_exists, request.*,
            (
                {_SESSIONS} AND (
                    :everyone OR room.mode <> 'open' OR session_id = ANY (:targets)
                    OR session_id = request.requester
                )
            ) AS sessions
        FROM {OWN_SESSION}
        LEFT JOIN entries stored ON stored.author_session_id = :session_id
            AND stored.room_id = :room_id AND stored.key_hash = :key_hash
        LEFT JOIN LATERAL ({request}) request ON true
        WHERE {CALLER}
    """)


# Postgres sets up every part of a plan each time it runs one, so a new thread does without the look-ups.
_FACTS_FOR_NEW_THREAD = _facts("false", "SELECT NULL::bigint AS request_id, NULL::uuid AS requester")
_FACTS = _facts(
    "EXISTS (SELECT FROM threads WHERE room_id = :room_id AND thread_id = :thread_id AND NOT expired)",
    f"""
    SELECT entry.entry_id AS request_id, entry.thread_id AS request_thread_id,
        entry.author_session_id AS requester, entry.reply_to IS NOT NULL AS request_is_reply,
        entry.reply_required AS request_requires_reply,
        (
            SELECT state FROM deliveries
            WHERE room_id = :room_id AND entry_id = entry.entry_id AND session_id = :session_id
        ) AS request_state
    FROM entries entry
    WHERE entry.room_id = :room_id AND entry.entry_id = coalesce(:reply_to, (
        SELECT entry_id FROM deliveries
        WHERE session_id = :session_id AND thread_id = :thread_id AND entry_id <= {HORIZON}
        ORDER BY entry_id DESC LIMIT 1
    )) AND NOT (SELECT expired FROM threads WHERE room_id = :room_id AND thread_id = entry.thread_id)
    LIMIT 1
    """,
)

_APPEND = Sql(f"""
    WITH entry AS (
        INSERT INTO entries (
            room_id, entry_id, thread_id, created_at, reply_to, author_session_id, author_machine_id,
            reply_required, author_title, kind, title, content, ping, key_hash, fingerprint,
            by_person, shelf, words
        )
        SELECT :room_id, entry_id, coalesce(:thread_id, entry_id), relay_now(), :reply_to, :session_id,
            :machine_id, :reply_required, :author_title, :kind, :title, :content, {as_ids("recipients")},
            :key_hash, :fingerprint, :by_person, shelf,
            to_tsvector('relay_words', :words) || array_to_tsvector(
                string_to_array(:labels, ' ') || {words.shelf_label("shelf")}
            )
        FROM nextval('entry_ids') entry_id,
            (SELECT appended / {words.SHELF_ENTRIES} AS shelf FROM rooms WHERE room_id = :room_id) room
        RETURNING room_id, entry_id, thread_id, created_at, reply_required
    ), delivered AS (
        INSERT INTO deliveries (room_id, entry_id, thread_id, reply_required, session_id, machine_id, state)
        SELECT room_id, entry_id, thread_id, reply_required, recipient.*
        FROM entry,
            unnest({as_ids("recipients")}, {as_ids("machines")}, CAST(:states AS text[])) recipient
    ), thread AS (
        INSERT INTO threads (room_id, thread_id, last_entry_id, last_entry_at, entry_count)
        SELECT room_id, thread_id, entry_id, created_at, 1 FROM entry
        ON CONFLICT (room_id, thread_id) DO UPDATE SET last_entry_id = excluded.last_entry_id,
            last_entry_at = excluded.last_entry_at, entry_count = threads.entry_count + 1
    )
    UPDATE rooms SET last_entry_id = entry.entry_id, entry_count = entry_count + 1, appended = appended + 1,
        stored_bytes = stored_bytes + :size
    FROM entry WHERE rooms.room_id = :room_id
    RETURNING entry.entry_id, entry.thread_id, entry.created_at
""")

_ANSWERED = Sql(f"""
    WITH answered AS (
        UPDATE deliveries SET state = 'replied', reply_entry_id = :reply_entry_id
        WHERE room_id = :room_id AND entry_id = :entry_id AND session_id = :session_id
        RETURNING *
    )
    {changes.of_replies("answered")}
""")


async def prepare(
    db: Db, credential: bytes, room_id: str, session_id: str, event: Event, terms: object = None
) -> Draft | Entry:
    """Lock the room and make the protocol's checks, in its order. A retry gets the stored entry."""
    post, malformed = _NOTHING, None
    try:
        post = rules.normalise(event, room_id, session_id, terms)
    except Refusal as refusal:
        # The session is judged before the text, but the statement that finds it needs the text's values.
        malformed = refusal
    await lock_as_member(db, credential, room_id, to_store=True)
    everyone = post.ping == "all" or len(post.ping) > _FEW_TARGETS
    found = await (_FACTS if post.thread_id or post.reply_to else _FACTS_FOR_NEW_THREAD).row(
        db,
        credential=credential,
        room_id=room_id,
        session_id=session_id,
        key_hash=post.key_hash,
        thread_id=post.thread_id,
        reply_to=post.reply_to,
        everyone=everyone,
        targets=() if everyone else post.ping,
    )
    facts = check_own_session(found)
    rules.check_may_publish(facts["state"], facts["wake_allowed"], wake=type(event) is Event)
    if malformed:
        raise malformed
    if facts["stored_id"] is not None:
        # A redacted entry has no fingerprint left to compare.
        if facts["fingerprint"] not in (None, post.fingerprint):
            raise Refusal(Code.CONFLICT, "This idempotency_key was used for a different publication.")
        return await reading.stored_entry(db, room_id, facts["stored_id"])
    sessions, policy = _sessions(facts["sessions"]), Policy(facts["mode"], facts["director"])
    placement = rules.place(
        post,
        session_id,
        thread_exists=facts["thread_exists"],
        request=_request(facts),
        sessions=sessions,
        policy=policy,
    )
    if facts["standing_ms"]:
        await standing.renew(db, room_id, session_id)
    author = Author(session_id, facts["machine_id"], facts["title"], facts["person"])
    return Draft(room_id, author, post, placement, facts, policy)


def _sessions(found: dict[str, Any] | None) -> dict[str, Session]:
    return {session_id: Session(*row) for session_id, row in (found or {}).items()}


async def sessions_of(db: Db, room_id: str) -> dict[str, Session]:
    return _sessions(await _ALL_SESSIONS.value(db, room_id=room_id))


def check_room_for(draft: Draft) -> None:
    facts = draft.facts
    if facts["max_bytes"] is not None and not draft.placement.owed:
        check_quota(
            "stored bytes", facts["max_bytes"], facts["stored_bytes"] + len(draft.post.content.encode())
        )


async def store(db: Db, draft: Draft) -> Entry:
    """Append what a session wrote, if its tenant has room for it."""
    check_room_for(draft)
    return await append(db, draft.room_id, draft.author, draft.post, draft.placement)


async def announce(
    db: Db, room_id: str, content: str, *, thread_id: int | None = None, to: Sequence[str] = ()
) -> Entry:
    """Append an entry of the relay's own. Call it with the room locked."""
    sessions = await sessions_of(db, room_id) if to else {}
    placement = Placement(thread_id, [rules.patient_delivery(each, sessions) for each in sorted(to)])
    return await append(db, room_id, RELAY, Post("informational", content), placement)


def _request(facts: Row) -> Request | None:
    if facts["request_id"] is None:
        return None
    return Request(
        facts["request_id"],
        facts["request_thread_id"],
        facts["requester"],
        facts["request_is_reply"],
        facts["request_requires_reply"],
        facts["request_state"],
    )


@lru_cache(maxsize=4096)
def _labels(author: Author, kind: str, role: str | None) -> str:
    names = [("author", name) for name in (author.session_id, author.machine_id, author.title)]
    return " ".join(
        words.label(facet, value) for facet, value in [("kind", kind), ("role", role), *names] if value
    )


async def append(db: Db, room_id: str, author: Author, post: Post, placement: Placement) -> Entry:
    """Call it with the room locked."""
    deliveries = placement.deliveries
    ping = [delivery.session_id for delivery in deliveries]
    values = {
        "kind": post.kind,
        "content": post.content,
        "title": None if placement.thread_id else post.title or title_from(post.content),
        "ping": ping,
        "reply_to": placement.answers.entry_id if placement.answers else None,
        "reply_required": post.reply_required,
    }
    written = await _APPEND.one(
        db,
        **values,
        room_id=room_id,
        thread_id=placement.thread_id,
        session_id=author.session_id,
        machine_id=author.machine_id,
        author_title=author.title,
        by_person=author.person,
        key_hash=post.key_hash,
        fingerprint=post.fingerprint,
        recipients=id_list(ping),
        machines=id_list([delivery.machine_id for delivery in deliveries]),
        states=[delivery.state for delivery in deliveries],
        size=len(post.content.encode()),
        words=words.indexed(post.title, post.content),
        labels=_labels(author, post.kind, post.role),
    )
    hints.note(room_id, hints.LOG, *map(hints.inbox_of, ping))
    if placement.answers:
        await mark_answered(db, room_id, placement.answers.entry_id, author.session_id, written["entry_id"])
    replies = [(each.session_id, each.state, None) for each in deliveries] if post.reply_required else None
    row = {**values, **dict(written), "author_session_id": author.session_id, "replies": replies}
    return reading.entry_of(room_id, row)


async def mark_answered(db: Db, room_id: str, entry_id: int, session_id: str, reply_entry_id: int) -> None:
    await _ANSWERED.run(
        db, room_id=room_id, entry_id=entry_id, session_id=session_id, reply_entry_id=reply_entry_id
    )
    hints.note(room_id, hints.CHANGES)
