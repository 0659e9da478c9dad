"""The headers by which a participant saves itself a request: `Relay-Renew` and `Relay-Extras`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from relay.server.access.key_credential import key_of
from relay.server.participants import names
from relay.server.participants.extras import Extras, WithExtras
from relay.server.platform.db.sql import Db
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Route
from relay.server.platform.shapes import Id, Input, parse
from relay.shared.errors import Cause, Refusal
from relay.shared.headers import EXTRAS, RENEW

T = TypeVar("T")
Body = TypeVar("Body")
Extended = TypeVar("Extended", bound=WithExtras)

EXTRAS_HEADER = {
    "name": EXTRAS,
    "in": "header",
    "description": "With any value, the answer also has `extras`, which do not count toward its size limit.",
    "schema": {"type": "string"},
}
_EXTRAS, _RENEW = EXTRAS.lower().encode(), RENEW.lower().encode()


class _Name(Input):
    room_id: Id
    session_id: Id


@dataclass(frozen=True)
class _Renewing:
    identify: Callable[[Call], Awaitable[Any]]

    async def __call__(self, call: Call) -> Any:
        caller = await self.identify(call)
        # A key's use renews its name anyway.
        if (given := call.raw_headers.get(_RENEW)) and not key_of(call.credential):
            typed = {"room_id": call.scope["path_params"]["room_id"], "session_id": given.decode("latin-1")}
            await _renew(call, parse(_Name, typed, RENEW))
        return caller


async def _renew(call: Call, name: _Name) -> None:
    call.room_id, own = name.room_id, (call.credential, name.room_id, name.session_id)
    try:
        if not (await call.read(names.with_id, *own)).fresh:
            await call.write(names.renew, *own)
    except Refusal as refusal:
        refusal.cause = Cause.RENEWAL
        raise


def offer_renewal(route: Route) -> None:
    """Have a request to a room first keep the name that it gives alive. Safe to repeat."""
    if route.caller and route.path.startswith("/relay/v1/rooms/{room_id}"):
        name, identify = route.caller
        route.caller = name, identify if isinstance(identify, _Renewing) else _Renewing(identify)


async def with_extras(call: Call, answer: Extended, find: Callable[[Db], Awaitable[Extras]]) -> Extended:
    if _EXTRAS in call.raw_headers:
        call.restart_deadline()  # It may have been held.
        answer["extras"] = await call.read(find)
    return answer


async def write_with_extras(
    call: Call,
    operation: Callable[[Db, bytes, str, str, Body], Awaitable[T]],
    find: Callable[[Db, str, T, Body], Awaitable[Extras]],
    room_id: str,
    session_id: str,
    body: Body,
) -> T:
    """In one transaction, so that what is stored is never reported as having failed."""

    async def both(db: Db) -> T:
        answer = await operation(db, call.credential, room_id, session_id, body)
        if _EXTRAS in call.raw_headers:
            cast(WithExtras, answer)["extras"] = await find(db, room_id, answer, body)
        return answer

    return await call.write(both)
