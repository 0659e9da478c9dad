"""Checking a post against its room: read the facts in one statement, then decide in `rules`."""

from collections.abc import Sequence
from typing import Any

from relay.server.access.key_credential import check_acts_as
from relay.server.access.presence import standing
from relay.server.access.presence.access import HORIZON, OWN_SESSION, SESSION_ACCESS, check_own_session
from relay.server.access.rooms.access import CALLER
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import pages, rules
from relay.server.messages.entries.rules import Policy, Post, Request
from relay.server.messages.entries.schemas import Entry, Event
from relay.server.messages.entries.store import SESSIONS, Author, Draft, Limits, sessions_in
from relay.server.platform.db import disk
from relay.server.platform.db.sql import Lookup, Row
from relay.shared.errors import Code, Refusal

# Past this many targets it is cheaper to read the room's sessions than to pick them out.
FEW_TARGETS = 16
_NOTHING = Post("informational", "")


def _facts(thread_exists: str, request: str) -> Lookup:
    query = f"""
        SELECT {SESSION_ACCESS}, machine.machine_id, session.title, session.state, session.wake_allowed,
            session.standing_ms, session.person, room.mode, room.director, room.ping_budget,
            room.paused_after, room.has_rounds, room.has_tasks, host.max_bytes,
            CASE WHEN host.max_bytes IS NOT NULL THEN (
                SELECT sum(stored_bytes)::bigint FROM rooms WHERE tenant_id = room.tenant_id
            ) END AS stored_bytes,
            stored.entry_id AS stored_id, stored.fingerprint,
            {thread_exists} AS thread_exists, request.*,
            CASE WHEN :everyone OR room.mode <> 'open' THEN ({SESSIONS})
                ELSE ({SESSIONS} AND session_id = ANY (array_append(:targets, request.requester)))
            END AS sessions
        FROM {OWN_SESSION}
        LEFT JOIN entries stored ON stored.author_session_id = :session_id
            AND stored.room_id = :room_id AND stored.key_hash = :key_hash
        LEFT JOIN LATERAL ({request}) request ON true
        WHERE {CALLER}
    """
    return Lookup(
        query,
        credential="bytea",
        room_id="uuid",
        session_id="uuid",
        key_hash="bytea",
        thread_id="bigint",
        reply_to="bigint",
        everyone="boolean",
        targets="uuid[]",
    )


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


class Proposal:
    """A post, on its way to being checked.

    `room` is locked `to_store`, so with the lock on the tenant that makes its quota exact.
    """

    def __init__(
        self, room: LockedRoom, credential: bytes, session_id: str, event: Event, terms: object = None
    ) -> None:
        self.room, self.session_id, self.wake = room, session_id, type(event) is Event
        self.post, self.malformed = _NOTHING, None
        try:
            self.post = rules.normalise(event, room.room_id, session_id, terms)
        except Refusal as refusal:
            # The session is judged before the text, but the statement that finds it needs the text's values.
            self.malformed = refusal
        post = self.post
        everyone = post.ping == "all" or len(post.ping) > FEW_TARGETS
        self.values: dict[str, Any] = {
            "credential": credential,
            "room_id": room.room_id,
            "session_id": session_id,
            "key_hash": post.key_hash,
            "thread_id": post.thread_id,
            "reply_to": post.reply_to,
            "everyone": everyone,
            "targets": () if everyone else post.ping,
        }


async def prepare(
    room: LockedRoom, credential: bytes, session_id: str, event: Event, terms: object = None
) -> Draft | Entry:
    check_acts_as(credential, session_id)
    proposal = Proposal(room, credential, session_id, event, terms)
    [facts] = await facts_of([proposal])
    draft = await check(proposal, facts)
    if isinstance(draft, Draft):
        await renew_author(draft)
    return draft


async def renew_author(draft: Draft) -> None:
    if draft.by_standing:
        await standing.renew(draft.room, draft.author.session_id, by_post=True)


async def facts_of(proposals: Sequence[Proposal]) -> list[Row | None]:
    """For posts of one transaction."""
    if not proposals:
        return []
    continues = any(each.post.thread_id or each.post.reply_to for each in proposals)
    lookup = _FACTS if continues else _FACTS_FOR_NEW_THREAD
    return await lookup.rows(proposals[0].room.db, [each.values for each in proposals])


async def check(proposal: Proposal, found: Row | None) -> Draft | Entry:
    """Make the protocol's checks, in its order. A retry gets the stored entry. It writes nothing."""
    room, session_id, post = proposal.room, proposal.session_id, proposal.post
    facts = check_own_session(found)
    rules.check_may_publish(facts["state"], facts["wake_allowed"], wake=proposal.wake)
    if proposal.malformed:
        raise proposal.malformed
    if facts["stored_id"] is not None:
        # A redacted entry has no fingerprint left to compare.
        if facts["fingerprint"] not in (None, post.fingerprint):
            raise key_used_otherwise()
        return await pages.stored_entry(room.db, room.room_id, facts["stored_id"])
    sessions, policy = sessions_in(facts["sessions"]), Policy(facts["mode"], facts["director"])
    placement = rules.place(
        post,
        session_id,
        thread_exists=facts["thread_exists"],
        request=_request(facts),
        sessions=sessions,
        policy=policy,
    )
    author = Author(session_id, facts["machine_id"], facts["title"], facts["person"])
    limits = Limits(facts["max_bytes"], facts["stored_bytes"], facts["ping_budget"], disk.Use.ENTRIES)
    paused = facts["paused_after"] is not None
    known = facts["has_rounds"], bool(facts["standing_ms"]), facts["has_tasks"]
    return Draft(room, author, post, placement, limits, policy, paused, *known)


def key_used_otherwise() -> Refusal:
    return Refusal(Code.CONFLICT, "This idempotency_key was used for a different publication.")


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
