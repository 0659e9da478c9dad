"""Where a tool acts: this caller, in this room, as this session."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from relay.db.sql import Db
from relay.http.call import Call
from relay.http.holding import held_for
from relay.machines.operations import Machine
from relay.mcp import choosing, own_standing
from relay.presence import roster
from relay.presence.schemas import Participant
from relay.rooms import operations as rooms

P = ParamSpec("P")
T = TypeVar("T")
# An operation of a member: it takes the credential and the room's id first.
Operation = Callable[Concatenate[Db, bytes, str, P], Awaitable[T]]


def _header(call: Call, name: bytes) -> str | None:
    return call.raw_headers.get(name, b"").decode(errors="replace") or None


@dataclass
class Seat:
    call: Call
    machine: Machine
    room: rooms.Room
    as_name: str | None
    default_session_id: str | None
    _session_id: str | None = None

    @classmethod
    async def take(cls, call: Call, machine: Machine, typed_room: str | None, as_name: str | None) -> "Seat":
        default_room, default_session = _header(call, b"relay-room"), _header(call, b"relay-session")
        room = choosing.room(await call.read(rooms.rooms_of, machine.machine_id), typed_room or default_room)
        call.room_id = room.room_id
        if default_room and not choosing.rooms_called(default_room, [room]):
            default_session = None
        return cls(call, machine, room, as_name, default_session)

    def read(self, operation: Operation[P, T], *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        return self.call.read(operation, self.call.credential, self.room.room_id, *args, **kwargs)

    def write(self, operation: Operation[P, T], *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        return self.call.write(operation, self.call.credential, self.room.room_id, *args, **kwargs)

    def write_as_machine(
        self,
        operation: Callable[Concatenate[Db, Machine, str, P], Awaitable[T]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Awaitable[T]:
        """For an operation that judges the caller's role."""
        return self.call.write(operation, self.machine, self.room.room_id, *args, **kwargs)

    async def session_id(self) -> str:
        """The standing participant to act as, which is made or renewed if need be."""
        if self._session_id is None:
            own = await self.read(own_standing.find, self.as_name, self.default_session_id)
            if own and own.fresh:
                self._session_id = own.session_id
            else:
                self._session_id = await self.write(own_standing.keep, self.as_name, self.default_session_id)
        return self._session_id

    async def stay(self) -> None:
        """Keep the name of a caller that only reads, if it is clear which that is."""
        with suppress(choosing.Unclear):
            await self.session_id()

    async def present(self) -> list[Participant]:
        return (await self.read(roster.participants))["sessions"]

    async def hold(
        self, seconds: int, topic: str, read: Callable[[], Awaitable[T]], found: Callable[[T], object]
    ) -> T:
        """Read until something is `found`, just as a request with `Prefer: wait` does."""
        try:
            return await held_for(seconds, self.call, self.room.room_id, topic, read, found)
        finally:
            self.call.restart_deadline()
