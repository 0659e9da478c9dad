import secrets
from typing import cast

from relay.server.access.keys import listing
from relay.server.access.keys.callers import AsKey
from relay.server.access.keys.schemas import (
    DeviceArrival,
    KeyCreation,
    KeyTerms,
    ListedKey,
    NewDeviceLink,
    NewKey,
)
from relay.server.access.machines.callers import AsAnyone, AsMachine, AsMember, AsNewcomer
from relay.server.participants import extras
from relay.server.participants.callers import EXTRAS_HEADER, with_extras
from relay.server.participants.keys import create, devices, revoke
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Id, Ok
from relay.shared.keys import DeviceLink, KeyText

route = Router("/relay/v1", "Keys")

_ROOM = "/rooms/{room_id}"


def _with_text(call: Call, key: ListedKey, secret: str) -> NewKey:
    settings = call.worker.settings
    return cast(NewKey, {**key, "key": KeyText(secret, settings.url or "", settings.fingerprint).text})


@route("POST", f"{_ROOM}/keys", errors=[409])
async def create_key(call: Call, machine: AsMachine, room_id: Id, body: KeyCreation) -> NewKey:
    """Make a key that acts as one of the machine's names, which is created if it is new.

    A key may make another for itself, or for a new name that begins with its own and a hyphen. What it makes
    ends with it.
    """
    secret = body.secret or secrets.token_urlsafe(32)
    return _with_text(call, await call.write(create.create_key, machine, room_id, body, secret), secret)


@route("GET", f"{_ROOM}/keys")
async def list_keys(call: Call, credential: AsMember, room_id: Id) -> list[ListedKey]:
    """The machine's keys, oldest first. A key sees itself and what it made, and a person's all of theirs."""
    return await call.read(listing.in_reach, credential, room_id)


@route("DELETE", f"{_ROOM}/keys/{{key_id}}", errors=[404])
async def revoke_key(call: Call, caller: AsAnyone, room_id: Id, key_id: Id) -> Ok:
    """End a key, and the keys, invitations and subscriptions made with it. For whoever can list it."""
    await call.write(revoke.revoke, caller, room_id, key_id)
    return OK


@route("GET", "/key", routine=True, keys=True, headers=[EXTRAS_HEADER])
async def describe_key(call: Call, machine: AsKey) -> extras.OwnKey:
    """The calling key: its room, its participant and its rights."""
    assert machine.key
    key = await call.read(listing.get, machine.key.key_id)
    return await with_extras(call, cast(extras.OwnKey, key), lambda db: extras.names(db, key["room_id"]))


@route("DELETE", "/key", keys=True)
async def sign_out(call: Call, machine: AsKey) -> Ok:
    """End the calling key. The devices, invitations and subscriptions that a person's device added stay."""
    await call.write(revoke.sign_out, machine)
    return OK


@route("POST", f"{_ROOM}/participants/{{session_id}}/device-links", errors=[409])
async def create_device_link(
    call: Call, machine: AsMachine, room_id: Id, session_id: Id, body: KeyTerms
) -> NewDeviceLink:
    """A link by which one device gets a key for this participant, within 10 minutes."""
    code, settings = secrets.token_urlsafe(32), call.worker.settings
    made = await call.write(create.create_link, machine, room_id, session_id, body, code)
    link = DeviceLink(settings.url or "", room_id, code, settings.fingerprint).text
    return {"key_id": made["key_id"], "link": link, "code": code, "expires_at": made["expires_at"]}


@route("POST", "/devices", errors=[410])
async def add_device(call: Call, credential: AsNewcomer, body: DeviceArrival) -> NewKey:
    """Exchange a link's code for a key. The bearer is a new random secret. Safe to repeat with that."""
    call.room_id = (await call.read(devices.find, call.secret, body.code))["room_id"]
    return _with_text(call, *await call.write(devices.claim, call.secret, body))
