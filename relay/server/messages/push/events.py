"""A room as server-sent events. They are read as the client takes them, so none is buffered.

A page that was sent is deleted at once. Or each of a crowd of streams would keep one while it waits.
"""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

import orjson

from relay.server.access.presence import roster
from relay.server.access.rooms.access import ACCESS, CALLER, MEMBERSHIP, check_member
from relay.server.messages.entries import changes, pages
from relay.server.messages.entries.schemas import PAGE_ENTRIES, EntriesQuery
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.requester import Requester
from relay.server.platform.waits import RETRY_SECONDS, slow_poll_seconds, waiting
from relay.shared.errors import Code, Refusal

T = TypeVar("T")

# A comment this often keeps proxies from closing a stream that has nothing to say.
_QUIET_SECONDS = 14

_POSITION = Sql(f"""
    SELECT {ACCESS}, room.last_entry_id, {roster.FINGERPRINT} AS roster,
        (SELECT coalesce(max(change_id), 0) FROM changes WHERE room_id = room.room_id) AS change_id
    FROM {MEMBERSHIP} WHERE {CALLER}
""")


async def position(db: Db, credential: bytes, room_id: str) -> Row:
    return check_member(await _POSITION.row(db, credential=credential, room_id=room_id))


def _event(kind: str, data: object, entry_id: int | None = None) -> bytes:
    # JSON leaves these as they are, and some clients take them for the end of a line.
    text = orjson.dumps(data).decode()
    if not text.isascii():
        text = text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
    place = f"id: {entry_id}\n" if entry_id else ""
    return f"event: {kind}\n{place}data: {text}\n\n".encode()


class Stream:
    def __init__(self, requester: Requester, room_id: str, start: Row, after: int | None) -> None:
        self._requester = requester
        self._room_id = room_id
        self._after: int = start["last_entry_id"] if after is None else after
        # A client that gave no cursor learns one, so that it can resume before it has seen an entry.
        self._opening = f"id: {self._after}\n\n".encode() if after is None else b": open\n\n"
        self._change_id: int = start["change_id"]
        self._roster = start["roster"]
        self._sent_at = time.monotonic()

    async def events(self) -> AsyncIterator[bytes]:
        with waiting(self._requester, self._room_id, hints.LOG, hints.CHANGES, hints.ROSTER) as waiter:
            yield self._opening
            topics, slow_poll_at = {hints.EVERY}, 0.0
            while not waiter.ended:
                # However busy the room, the slow poll comes, since a lease lapses with no hint.
                only_entries = topics == {hints.LOG} and time.monotonic() < slow_poll_at
                if not only_entries:
                    slow_poll_at = time.monotonic() + slow_poll_seconds()
                try:
                    async for events in self._entries() if only_entries else self._everything():
                        yield events
                        del events
                        if waiter.ended:
                            return
                except Refusal as refusal:
                    if refusal.code is not Code.ROOMS_UNAVAILABLE:
                        yield _event("end", {"error": {"code": refusal.code, "message": refusal.message}})
                        return
                    slow_poll_at = time.monotonic() + RETRY_SECONDS
                topics = await waiter.woken(slow_poll_at - time.monotonic())
                if time.monotonic() - self._sent_at > _QUIET_SECONDS:
                    self._sent_at = time.monotonic()
                    yield b": still here\n\n"

    def _read(self, operation: Callable[..., Awaitable[T]], *arguments: Any) -> Awaitable[T]:
        """Every operation checks the caller anew."""
        self._requester.restart_deadline()
        return self._requester.read(operation, self._requester.credential, self._room_id, *arguments)

    async def _everything(self) -> AsyncIterator[bytes]:
        now = await self._read(position)
        if now["last_entry_id"] > self._after:
            async for events in self._entries():
                yield events
                del events
        while self._change_id < now["change_id"]:
            found, self._change_id = await self._read(changes.between, self._change_id, now["change_id"])
            yield b"".join(_event(kind, data) for kind, data in found)
        if now["roster"] != self._roster:
            yield _event("presence", await self._read(roster.participants))
            self._roster = now["roster"]

    async def _entries(self) -> AsyncIterator[bytes]:
        more = True
        while more:
            events, more = await self._next_page()
            yield events
            del events

    async def _next_page(self) -> tuple[bytes, bool]:
        """Its own function, so that a client that stalls does not keep the entries in memory too."""
        query = EntriesQuery.model_construct(
            after=self._after, limit=PAGE_ENTRIES, group_id=None, thread_id=None
        )
        page = await self._read(pages.entries, query)
        self._after = page["after"]
        return b"".join(_event("entry", each, each["entry_id"]) for each in page["entries"]), page["has_more"]
