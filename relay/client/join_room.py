"""Getting into a room. Each id is saved before the relay sees it, so every step is safe to repeat."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from relay.client import known_relays
from relay.client.connection import Connection
from relay.client.errors import Conflict, Forbidden, RelayError
from relay.client.home import Home, Identity, SavedName, SavedRoom, State
from relay.client.links import Link
from relay.shared.errors import Code
from relay.shared.names import EVERYONE, NAME_CHARACTERS, name_key


def checked_name(what: str, typed: str) -> str:
    """Joining takes an invitation's use before the relay sees a name, so a hopeless one is caught here."""
    name = " ".join(typed.split())
    if not name_key(name) or len(name) > NAME_CHARACTERS or any(c < " " or c == "\x7f" for c in name):
        raise RelayError(f"{what} must be 1 to {NAME_CHARACTERS} characters, with no control characters.")
    return name


def own_name(typed: str) -> str:
    if name_key(typed) == EVERYONE:
        raise RelayError(f"`--to {EVERYONE}` means everyone, so it cannot be your name. Choose another.")
    return checked_name("Your name", typed)


def _host_name() -> str:
    return socket.gethostname().partition(".")[0][:NAME_CHARACTERS] or "machine"


def machine_name_of(typed: str | None) -> str:
    return _host_name() if typed is None else checked_name("The machine's name", typed)


def _identity(state: State, origin: str) -> Identity:
    return state.identities.setdefault(origin, Identity(str(uuid4()), secrets.token_urlsafe(32)))


def _if_known(connection: Connection, path: str) -> Any:
    """None if the relay does not know this machine."""
    try:
        return connection.get(path)
    except Forbidden as refusal:
        if refusal.status != 401:
            raise
        return None


def known_machine_id(connection: Connection) -> str | None:
    machine = _if_known(connection, "/v1/rooms/machine")
    return machine and str(machine["machine_id"])


def room_names(connection: Connection) -> dict[str, str]:
    """This machine's rooms, by id."""
    return {each["room_id"]: each["name"] for each in _if_known(connection, "/v1/rooms") or ()}


def _start_afresh_if_deleted(home: Home, origin: str) -> None:
    """The relay keeps a deleted machine's id taken, so that machine can come back only as a new one."""
    old = home.load().identities.get(origin)
    # Only a machine that has been in a room can have been deleted. Any other may be joining just now.
    if old and old.admitted and not known_machine_id(Connection(origin, old.credential, home=home)):
        with home.changing() as state:
            if state.identities[origin].machine_id == old.machine_id:
                del state.identities[origin]
                _identity(state, origin).invited_to = old.invited_to


def _remember(home: Home, room: SavedRoom) -> SavedRoom:
    with home.changing() as state:
        others = [each for each in state.rooms if (each.origin, each.room_id) != (room.origin, room.room_id)]
        state.rooms = [*others, room]
        state.identities[room.origin].admitted = True
    return room


def _register(admin: Connection, identity: Identity, name: str) -> None:
    registration = {"machine_id": identity.machine_id, "name": name, "credential": identity.credential}
    try:
        admin.post("/v1/rooms/machines", {**registration, "can_create_rooms": True})
    except Conflict as refusal:
        if refusal.code == Code.CONFLICT:
            refusal.add_note("For a room in this token's tenant, set RELAY_HOME to another folder.")
        raise


def create(
    home: Home,
    origin: str,
    name: str,
    machine_name: str | None,
    admin: Callable[[], Connection],
    *,
    in_admins_tenant: bool = False,
) -> SavedRoom:
    """A new room, or the one of that name that this machine made before. The first needs `admin`.

    A room belongs to its owner's tenant, so `in_admins_tenant` first moves the machine there, or fails.
    """
    name, machine_name = checked_name("A room's name", name), machine_name_of(machine_name)
    home.check_writable()
    known_relays.remember(home, origin)
    _start_afresh_if_deleted(home, origin)
    with home.changing() as state:
        identity = _identity(state, origin)
        room_id = identity.room_ids_by_name.setdefault(name_key(name), str(uuid4()))
    connection = Connection(origin, identity.credential, home=home)
    machine = _if_known(connection, "/v1/rooms/machine")
    made = machine and room_names(connection).get(room_id)
    if in_admins_tenant or not (made or (machine and machine["can_create_rooms"])):
        _register(admin(), identity, machine["name"] if machine else machine_name)
    if made:
        return _remember(home, SavedRoom(origin, room_id, made))
    connection.post("/v1/rooms", {"room_id": room_id, "name": name, "owner_machine_id": identity.machine_id})
    return _remember(home, SavedRoom(origin, room_id, name))


def redeem(home: Home, link: Link, machine_name: str | None) -> SavedRoom:
    """Join by a link. One that this machine made or used before takes no use while it is a member."""
    machine_name = machine_name_of(machine_name)
    home.check_writable()
    # On the relay's own computer, a link has another address than the room.
    if made_at := [origin for origin, each in home.load().identities.items() if link.key in each.invited_to]:
        link = link if link.origin in made_at else Link(made_at[0], link.token)
    known_relays.remember(home, link.origin, link.fingerprint)
    _start_afresh_if_deleted(home, link.origin)
    with home.changing() as state:
        identity = _identity(state, link.origin)
        request_id = identity.join_requests.setdefault(link.key, str(uuid4()))
    connection = Connection(link.origin, identity.credential, home=home)
    if room_id := identity.invited_to.get(link.key):
        if name := room_names(connection).get(room_id):
            return _remember(home, SavedRoom(link.origin, room_id, name))
        raise RelayError("This machine left that room or was removed. It needs a new invitation.")
    request = {
        "request_id": request_id,
        "invite_token": link.token,
        "machine_id": identity.machine_id,
        "machine_name": machine_name,
    }
    try:
        room = connection.post("/v1/rooms/join", request)["room"]
    except Forbidden as refusal:
        if refusal.status == 410 and any(each.origin == link.origin for each in state.rooms):
            refusal.add_note("In a room that this machine is already in, run `relay join ROOM --as NAME`.")
        raise
    note_link(home, link, link.origin, room["room_id"])
    return _remember(home, SavedRoom(link.origin, room["room_id"], room["name"]))


def note_link(home: Home, link: Link, origin: str, room_id: str) -> None:
    with home.changing() as state:
        _identity(state, origin).invited_to[link.key] = room_id


def tell_machine_apart(home: Home, identity: Identity, saved: SavedName) -> None:
    """Several homes on one host have its name, so one that meets a namesake becomes NAME@HOST."""
    connection, host = Connection(saved.origin, identity.credential, home=home), _host_name()
    # The room is joined by now, and a dull name is no reason to say otherwise.
    with suppress(RelayError):
        members = connection.get(f"/v1/rooms/{saved.room_id}/members")
        namesakes = [each["machine_id"] for each in members if name_key(each["name"]) == name_key(host)]
        if identity.machine_id in namesakes and len(namesakes) > 1:
            name = f"{saved.name[: NAME_CHARACTERS // 2]}@{host}"[:NAME_CHARACTERS]
            connection.call("PATCH", "/v1/rooms/machine", {"name": name})


def take_name(
    home: Home,
    room: SavedRoom,
    name: str,
    default: bool,
    rejoin: bool,
    person: bool,
    about: str | None = None,
) -> SavedName:
    """Enter the room under this name. The relay knows if this machine has it."""
    home.check_writable()
    known_relays.remember(home, room.origin)
    state = home.load()
    known, identity = state.name_in(room, name), state.identities.get(room.origin)
    if known and known.session_id in state.held_keys:
        credential = state.credential_of(known)
    elif identity and identity.admitted:
        credential = identity.credential
    else:
        raise RelayError(
            f"This computer is in {room.name} only by a key or as a device, so it cannot take another name. "
            "Give an invitation's link, from `relay invite`."
        )
    entrance = {"name": name, "rejoin": rejoin, "person": person} | (
        {} if about is None else {"about": about}
    )
    entered = Connection(room.origin, credential, home=home).post(
        f"/relay/v1/rooms/{room.room_id}/participants",
        entrance | ({"session_id": known.session_id} if known else {}),
    )
    with home.changing() as state:
        return state.add_name(room, entered["session_id"], entered["name"], default=default)
