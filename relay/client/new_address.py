"""Following a relay to its new address."""

from relay.client import known_relays
from relay.client.connection import Connection
from relay.client.errors import HomeError, RelayError
from relay.client.home import Home, SavedRoom, State
from relay.client.join_room import known_machine_id
from relay.shared.origin import bare_origin


def _origin(which: str, typed: str) -> str:
    try:
        return bare_origin(typed)
    except ValueError as error:
        raise RelayError(f"The {which} address {error}.") from None


def _check_no_clash(state: State, old: str, new: str) -> None:
    there = state.identities.get(new)
    own = state.identities.get(old)
    if not (own and there and there.admitted and there.machine_id != own.machine_id):
        return
    # A join that got no name, in a room that moves too, leaves nothing that would be lost.
    moving = {room.room_id for room in state.rooms if room.origin == old}
    if any(state.names_in(room) or room.room_id not in moving for room in state.rooms if room.origin == new):
        raise HomeError(
            f"This machine has already joined {new} as another machine, so nothing was changed. "
            "Keep the two in separate folders with RELAY_HOME, or join the other rooms by new invitations."
        )


def _knows_us(home: Home, state: State, old: str, new: str) -> bool:
    held = [each for each in state.names if each.origin == old and each.session_id in state.held_keys]
    identity = state.identities.get(old)
    if held and not (identity and identity.admitted):
        return bool(Connection(new, state.credential_of(held[-1]), home=home).get("/relay/v1/key"))
    if identity is None:
        return False
    return known_machine_id(Connection(new, identity.credential, home=home)) == identity.machine_id


def move(home: Home, old_url: str, new_url: str) -> list[SavedRoom]:
    """Keep this machine's rooms and names under the new address, and return those rooms. Safe to repeat."""
    old, new, state = _origin("old", old_url), _origin("new", new_url), home.load()
    joined = dict.fromkeys([*state.identities, *(room.origin for room in state.rooms)])
    if old not in joined and new not in joined:
        known = ", ".join(joined) or "none"
        raise HomeError(f"This machine has joined no relay at {old}. It knows: {known}.")
    if old in joined and old != new:
        _check_no_clash(state, old, new)
        home.check_writable()
        try:
            known_relays.follow(home, old, new)
            if not _knows_us(home, state, old, new):
                raise RelayError(f"The relay at {new} does not know this machine. Check the address.")
        except RelayError as error:
            error.add_note("Nothing was changed.")
            raise
        with home.changing() as state:
            if old in state.identities:
                state.identities[new] = state.identities.pop(old)
            moving = {room.room_id for room in state.rooms if room.origin == old}
            state.rooms = [room for room in state.rooms if room.origin != new or room.room_id not in moving]
            for room in state.rooms:
                room.origin = new if room.origin == old else room.origin
            for name in state.names:
                name.origin = new if name.origin == old else name.origin
    return [room for room in state.rooms if room.origin == new]
