"""One session's action in a locked room, and what all such actions share.

A retry is recognised by what was typed, since names may have come to mean others, or nobody.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from relay.server.access.presence.access import OWN_SESSION, SESSION_ACCESS, check_own_session
from relay.server.access.rooms.access import CALLER, lock_as_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.attachments import uploads
from relay.server.messages.attachments.rules import caption
from relay.server.messages.entries import text, validate
from relay.server.messages.entries.pages import entry_of, no_such_entry, stored_entry
from relay.server.messages.entries.rules import Session
from relay.server.messages.entries.schemas import Entry, Publication
from relay.server.messages.entries.store import SESSIONS, Draft, sessions_in
from relay.server.participants import publish, read_marker
from relay.server.participants.schemas import Counting, Effect, Foreseen, Words, WordsAndFiles
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.secret_hash import digest
from relay.server.work.councils import state as councils
from relay.server.work.councils.view import open_round
from relay.server.work.rounds import convene, reports
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.rules import is_owed_by
from relay.server.work.rounds.schemas import Report, Round
from relay.shared.errors import Code, Refusal

_SESSION = Sql(f"{SESSIONS} AND session_id = :session_id")
_AS_RECIPIENT = Sql("""
    SELECT entry_id, thread_id, kind, content, author_session_id, created_at,
        ARRAY(SELECT CAST(:session_id AS uuid) WHERE :session_id = ANY (ping)),
        title, reply_to, reply_required, (
            SELECT json_agg(json_build_array(session_id, state, reply_entry_id)) FROM deliveries
            WHERE room_id = :room_id AND entry_id = :entry_id AND session_id = :session_id
        )
    FROM entries WHERE room_id = :room_id AND entry_id = :entry_id
""")


class Turn:
    def __init__(
        self,
        room: LockedRoom,
        credential: bytes,
        session_id: str,
        action: str,
        words: Words,
        files: uploads.Named | None = None,
    ) -> None:
        self.room = room
        self.credential = credential
        self.session_id = session_id
        self._action = action
        self.words = words
        self.files = files or uploads.Named()
        self.fingerprint = fingerprint(action, words, self.files.contents)

    async def stored_before(self) -> int | None:
        """Check that the session is the caller's, and find the entry of an earlier try.

        A key that was used otherwise is left to the protocol's own comparison, which gives 409.
        """
        row = await with_key(self.room, self.credential, self.session_id, self.words.idempotency_key)
        stored, entry_id = row["fingerprint"], cast(int | None, row["entry_id"])
        # A redacted entry has no fingerprint left to compare.
        if stored in (None, self.fingerprint):
            return entry_id
        tries = [fingerprint(self._action, each, self.files.contents) for each in self.words.earlier_tries()]
        return entry_id if stored in tries else None

    async def entry(self, entry_id: int) -> Entry:
        return await stored_entry(self.room.db, self.room.room_id, entry_id)

    async def target(self, entry_id: int) -> Entry:
        """What is being answered, with no recipient but this session.

        A round's id means its open revision, and a council's the step owed.
        """
        entry = await self._as_recipient(entry_id)
        if "title" in entry and "replies" not in entry and (step := await self._step_owed(entry_id)):
            return await self._as_recipient(step)
        round = await self.round(entry_id) if "replies" in entry else None
        return await self._as_recipient(round["entry_id"]) if round and round["state"] == "open" else entry

    async def _as_recipient(self, entry_id: int) -> Entry:
        room = self.room
        row = await _AS_RECIPIENT.row(
            room.db, room_id=room.room_id, entry_id=entry_id, session_id=self.session_id
        )
        if row is None:
            raise no_such_entry()
        return entry_of(room.room_id, row)

    async def round(self, round_id: int) -> Round | None:
        """With no member but this session."""
        return await rounds.find(self.room.db, self.room.room_id, round_id, seat_of=self.session_id)

    async def only_session(self, session_id: str) -> dict[str, Session]:
        """As `sessions_of`, for a rule that looks up just this one."""
        return sessions_in(
            await _SESSION.value(self.room.db, room_id=self.room.room_id, session_id=session_id)
        )

    async def _step_owed(self, council_id: int) -> int | None:
        db = self.room.db
        council = await councils.find(db, self.room.room_id, council_id)
        if council is None:
            return None
        own = (await self.only_session(self.session_id)).get(self.session_id)
        # A person's reply to the council's question is a correction.
        if own and own.person and self._action != "decline":
            return None
        step = await open_round(db, await councils.innermost(db, council), seat_of=self.session_id)
        return step["entry_id"] if step and is_owed_by(step, self.session_id) else None

    def _content(self) -> str:
        """Files may go without words. The protocol has no blank entry, and a thread needs a title."""
        if self.words.content.strip() or not self.files.contents:
            return self.words.content
        return caption(self.files.take())

    async def draft(self, **fields: Any) -> Draft | Entry:
        fields.setdefault("content", self._content())
        publication = Publication.model_construct(None, idempotency_key=self.words.idempotency_key, **fields)
        draft = await validate.prepare(self.room, self.credential, self.session_id, publication)
        if not self.files.contents:
            return draft
        if not isinstance(draft, Draft):
            raise validate.key_used_otherwise()
        return replace(draft, post=replace(draft.post, files=self.files.take()))

    async def store(self, draft: Draft) -> Entry:
        plan = await publish.plan(replace(draft, post=replace(draft.post, fingerprint=self.fingerprint)))
        if isinstance(self.words, Foreseen) and self.words.expect and self.words.expect != effect_of(plan):
            message = "What this would answer, or whom it would ping, has changed. Check, and send it again."
            raise Refusal(Code.CONFLICT, message)
        entry = await publish.carry_out(plan)
        if plan.round and plan.answer and isinstance(self.words, Report):
            await reports.record(self.room, plan.round["entry_id"], entry, self.words)
        await read_marker.advance(self.room, self.session_id)
        return entry


def effect_of(plan: publish.Plan) -> Effect:
    placement, answer = plan.draft.placement, plan.answer
    counts_as: Counting = "correction" if plan.corrected_council_id else "message"
    if answer:
        counts_as = "late_answer" if answer.late else "sealed_answer" if answer.sealed else "answer"
    if plan.step and plan.step.action:
        counts_as = plan.step.action
    return Effect(
        counts_as=counts_as,
        answers=placement.answers.entry_id if placement.answers else None,
        ping=sorted(each.session_id for each in placement.deliveries),
    )


async def begin(db: Db, credential: bytes, room_id: str, session_id: str, action: str, words: Words) -> Turn:
    room = await lock_as_member(db, credential, room_id, to_store=True)
    files = uploads.Named()
    if isinstance(words, WordsAndFiles):
        _check_length(words.content, convene.QUESTION_BYTES if action == "round" else text.CONTENT_BYTES)
        if words.attachments:
            await files.find(db, credential, room_id, words.attachments)
    return Turn(room, credential, session_id, action, words, files)


def _check_length(content: str, most_bytes: int) -> None:
    if (size := len(content.encode(errors="replace"))) > most_bytes:
        raise text.too_long("The message", size, most_bytes, text.ATTACH_HINT)


# A guard says when a post may be stored, and `by_person` where it was typed: neither says what it is.
# Were `comment` compared, no older entry's fingerprint would match. Files are compared by what they hold.
_NOT_COMPARED = {"idempotency_key", "require_read", "after", "attachments", "by_person", "expect", "comment"}
# A second try may have taken longer, or failed otherwise.
_NOT_COMPARED |= {"usage", "not_shown", "failure"}

_STORED = Sql(f"""
    SELECT {SESSION_ACCESS}, stored.entry_id, stored.fingerprint FROM {OWN_SESSION}
    LEFT JOIN entries stored ON stored.author_session_id = :session_id
        AND stored.room_id = :room_id AND stored.key_hash = :key_hash
    WHERE {CALLER}
""")


def fingerprint(action: str, request: Words, files: Sequence[object] = ()) -> bytes | None:
    if request.idempotency_key is None:
        return None
    # A task's `after` is no guard, but what it waits for.
    ignored = _NOT_COMPARED - {"after"} if action.startswith("task") else _NOT_COMPARED
    typed = [action, request.model_dump(exclude=ignored), *files]
    return hashlib.sha256(json.dumps(typed).encode()).digest()


async def with_key(room: LockedRoom, credential: bytes, session_id: str, key: str | None) -> Row:
    """Its `entry_id` is null if the session has stored nothing under that key."""
    if key is not None:
        text.check_text("idempotency_key", key, text.KEY_BYTES)
    row = await _STORED.row(
        room.db,
        credential=credential,
        room_id=room.room_id,
        session_id=session_id,
        key_hash=key and digest(key),
    )
    return check_own_session(row)
