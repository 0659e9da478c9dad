"""The line to an MCP client. To a wait, a call that is cancelled looks like a client that has hung up."""

import asyncio
from contextlib import suppress
from functools import partial

from starlette.requests import Request
from starlette.types import Message, Receive, Scope

from relay.server.mcp import cancellation
from relay.server.mcp.cancellation import CallId
from relay.server.participants.schemas import Reading
from relay.server.platform.http.call import Call
from relay.server.platform.waits import slow_poll_seconds
from relay.shared.errors import Refusal

_SCOPE_KEY = "mcp.line"


class Line:
    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._request = Request(scope, receive)
        self._called: CallId | None = None
        scope[_SCOPE_KEY] = self

    @staticmethod
    def of(call: Call) -> "Line":
        line: Line = call.scope[_SCOPE_KEY]
        return line

    @property
    def _call(self) -> Call:
        call: Call = self._request.scope["call"]
        return call

    def serve(self, called: CallId) -> None:
        """The body has been read, and is this call."""
        self._called = called

    async def receive(self) -> Message:
        if self._called is None:
            return await self._request.receive()
        ends = [
            asyncio.ensure_future(each) for each in (self._request.receive(), self._cancelled(self._called))
        ]
        try:
            done, _ = await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for each in ends:
                each.cancel()

    async def _cancelled(self, called: CallId) -> Message:
        place, topic = called.hint
        with self._call.worker.waiters.waiting(place, [topic]) as waiter:
            # A look that was broken off would cost its connection to the database.
            while not await asyncio.shield(self._is_cancelled(called)):
                await waiter.woken(slow_poll_seconds())
        return {"type": "http.disconnect"}

    async def _is_cancelled(self, called: CallId) -> bool:
        look = partial(cancellation.is_cancelled, called=called)
        try:
            return await self._call.worker.database.read(look, lane=self._call.lane)
        except Refusal:
            return False

    async def mark(self, room_id: str, session_id: str, reading: Reading) -> None:
        """The last thing that a call does before it answers."""
        assert self._called
        if await self._request.is_disconnected():
            return
        # If this fails, the entries stay unread. An error would make the caller repeat a write.
        with suppress(Refusal):
            await self._call.write(cancellation.mark, self._called, room_id, session_id, reading)
            # Again, since that may have waited for the room's lock.
            if await self._request.is_disconnected():
                self._call.restart_deadline()
                await cancellation.withdraw(self._call, self._called)
