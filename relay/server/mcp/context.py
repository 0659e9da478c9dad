"""Where a tool acts: this caller, in this room, as this session."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from relay.server.access.key_credential import check_acts_as
from relay.server.access.machines.operations import Machine
from relay.server.access.presence import roster
from relay.server.access.presence.access import dismissed
from relay.server.access.presence.listen import Convened, Facts, as_convener
from relay.server.access.presence.schemas import Participant
from relay.server.access.rooms import operations as rooms
from relay.server.mcp import choose
from relay.server.mcp.hang_ups import Line
from relay.server.mcp.results import Shown
from relay.server.participants import dismissals, names
from relay.server.participants.schemas import Entrance, Reading
from relay.server.platform.db.sql import Db
from relay.server.platform.http.call import Call
from relay.shared import task_standing
from relay.shared.errors import Code, Refusal

# MCP clients give up on a call after 60 s.
HELD_SECONDS = 50

P = ParamSpec("P")
T = TypeVar("T")
# An operation of a member: it takes the credential and the room's id first.
Operation = Callable[Concatenate[Db, bytes, str, P], Awaitable[T]]


def _header(call: Call, name: bytes) -> str | None:
    return call.raw_headers.get(name, b"").decode(errors="replace") or None


def task_reader(call: Call, machine: Machine, session_id: str) -> task_standing.Reader:
    """Whose tasks the caller is told to act on."""
    named = _header(call, task_standing.HEADER.lower().encode())
    return task_standing.Reader.of_header(machine.machine_id, named, session_id)


@dataclass
class Context:
    call: Call
    machine: Machine
    room: rooms.Room
    as_name: str | None
    default_session_id: str | None
    _session_id: str | None = None

    @classmethod
    async def take(
        cls, call: Call, machine: Machine, typed_room: str | None, as_name: str | None
    ) -> "Context":
        default_room, default_session = _header(call, b"relay-room"), _header(call, b"relay-session")
        joined, wanted = await call.read(rooms.rooms_of, machine.machine_id), typed_room or default_room
        if key := machine.key:
            joined = [each for each in joined if each.room_id == key.room_id]
            default_session = default_session or key.session_id
            if wanted and not choose.rooms_called(wanted, joined):
                raise Refusal(Code.FORBIDDEN, "This key is for another room. Leave out room.")
            if not as_name:
                check_acts_as(call.credential, default_session)
        room = choose.room(joined, wanted)
        call.room_id = room.room_id
        if default_room and not choose.rooms_called(default_room, [room]):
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

    @property
    def reader(self) -> task_standing.Reader:
        return task_reader(self.call, self.machine, self._session_id or "")

    async def session_id(self) -> str:
        """The standing participant to act as, which is made or renewed if need be."""
        if self._session_id is None:
            own = await self.read(names.of_machine)
            name = self.as_name or await self._default_name(own)
            if (found := names.called(own, name)) and found.fresh:
                self._session_id = found.session_id
            else:
                self._session_id = (await self.write(names.enter, Entrance(name=name)))["session_id"]
        return self._session_id

    async def _default_name(self, own: Sequence[names.OwnName]) -> str:
        try:
            return choose.default_name(own, self.default_session_id).name
        except choose.Unclear:
            # A model that was dismissed must hear that, and not the advice to take a new name.
            for session_id, name in (await self.read(dismissals.of_machine)).items():
                if session_id == self.default_session_id or not (own or self.default_session_id):
                    raise dismissed(name) from None
            raise

    async def stay(self) -> None:
        """Keep the name of a caller that only reads, if it is clear which that is."""
        with suppress(choose.Unclear):
            await self.session_id()

    async def mark(self, shown: Shown) -> None:
        """A client cannot acknowledge, so what a result holds counts as read, if it is clear by whom."""
        if any(shown) and self._session_id:
            reading = Reading.model_construct(**shown._asdict())
            await Line.of(self.call).mark(self.room.room_id, self._session_id, reading)

    async def present(self) -> list[Participant]:
        return (await self.read(roster.participants))["sessions"]

    async def hold(
        self,
        seconds: int,
        read: Callable[[], Awaitable[Convened]],
        found: Callable[[Facts], object],
        glance: Callable[[], Awaitable[Facts]],
    ) -> Convened:
        """Wait for a round or a council, just as a request with `Prefer: wait` does."""
        return await as_convener(
            min(seconds, HELD_SECONDS), self.call, self.room.room_id, read, found, glance
        )
