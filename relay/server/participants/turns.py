"""One session's action in a locked room, and what all such actions share."""

from dataclasses import replace
from typing import Any

from relay.server.access.rooms.access import lock_as_member
from relay.server.access.rooms.locking import LockedRoom
from relay.server.messages.attachments import uploads
from relay.server.messages.entries import text, writing
from relay.server.messages.entries.appending import Draft
from relay.server.messages.entries.reading import stored_entry
from relay.server.messages.entries.schemas import Entry, Publication
from relay.server.participants import marker, publishing, retries
from relay.server.participants.schemas import Counting, Effect, Foreseen, Words, WordsAndFiles
from relay.server.platform.db.sql import Db
from relay.server.work.rounds import convening
from relay.server.work.rounds import reading as rounds
from relay.shared.errors import Code, Refusal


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
        self.words = words
        self.files = files or uploads.Named()
        self.fingerprint = retries.fingerprint(action, words, self.files.contents)

    async def stored_before(self) -> int | None:
        key = self.words.idempotency_key
        return await retries.stored_id(self.room, self.credential, self.session_id, key, self.fingerprint)

    async def entry(self, entry_id: int) -> Entry:
        return await stored_entry(self.room.db, self.room.room_id, entry_id)

    async def target(self, entry_id: int) -> Entry:
        """What is being answered. A round's id means its open revision."""
        entry = await self.entry(entry_id)
        round = "replies" in entry and await rounds.find(self.room.db, self.room.room_id, entry_id)
        return await self.entry(round["entry_id"]) if round and round["state"] == "open" else entry

    async def draft(self, **fields: Any) -> Draft | Entry:
        publication = Publication.model_construct(
            None, content=self.words.content, idempotency_key=self.words.idempotency_key, **fields
        )
        draft = await writing.prepare(self.room, self.credential, self.session_id, publication)
        if not self.files.contents:
            return draft
        if not isinstance(draft, Draft):
            raise writing.key_used_otherwise()
        return replace(draft, post=replace(draft.post, files=self.files.take()))

    async def store(self, draft: Draft) -> Entry:
        plan = await publishing.plan(replace(draft, post=replace(draft.post, fingerprint=self.fingerprint)))
        if isinstance(self.words, Foreseen) and self.words.expect and self.words.expect != effect_of(plan):
            message = "What this would answer, or whom it would ping, has changed. Check, and send it again."
            raise Refusal(Code.CONFLICT, message)
        entry = await publishing.carry_out(plan)
        await marker.advance(self.room, self.session_id)
        return entry


def effect_of(plan: publishing.Plan) -> Effect:
    placement, answer = plan.draft.placement, plan.answer
    counts_as: Counting = "correction" if plan.corrected_council_id else "message"
    if answer:
        counts_as = "late_answer" if answer.late else "sealed_answer" if answer.sealed else "answer"
    return Effect(
        counts_as=counts_as,
        answers=placement.answers.entry_id if placement.answers else None,
        ping=sorted(each.session_id for each in placement.deliveries),
    )


async def begin(db: Db, credential: bytes, room_id: str, session_id: str, action: str, words: Words) -> Turn:
    room = await lock_as_member(db, credential, room_id, to_store=True)
    files = uploads.Named()
    if isinstance(words, WordsAndFiles):
        _check_length(words.content, convening.QUESTION_BYTES if action == "round" else text.CONTENT_BYTES)
        if words.attachments:
            await files.find(db, credential, room_id, words.attachments)
    return Turn(room, credential, session_id, action, words, files)


def _check_length(content: str, most_bytes: int) -> None:
    if (size := len(content.encode(errors="replace"))) > most_bytes:
        message = f"content is {size:,} UTF-8 bytes. The limit is {most_bytes:,}. {text.ATTACH_HINT}"
        raise Refusal(Code.INVALID_REQUEST, message)
