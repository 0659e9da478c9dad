"""Following a relay to its new address."""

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
    if not (there and there.admitted and there.machine_id != state.identities[old].machine_id):
        return
    # A join that got no name, in a room that moves too, leaves nothing that would be lost.
    moving = {room.room_id for room in state.rooms if room.origin == old}
    if any(state.names_in(room) or room.room_id not in moving for room in state.rooms if room.origin == new):
        raise HomeError(
            f"This machine has already joined {new} as another machine, so nothing was changed. "
            "Keep the two in separate folders with RELAY_HOME, or join the other rooms by new invitations."
        )


def move(home: Home, old_url: str, new_url: str) -> list[SavedRoom]:
    """Keep this machine's rooms and names under the new address, and return those rooms. Safe to repeat."""
    old, new, state = _origin("old", old_url), _origin("new", new_url), home.load()
    if old not in state.identities and new not in state.identities:
        known = ", ".join(state.identities) or "none"
        raise HomeError(f"This machine has joined no relay at {old}. It knows: {known}.")
    if old in state.identities and old != new:
        _check_no_clash(state, old, new)
        home.check_writable()
        identity = state.identities[old]
        try:
            if known_machine_id(Connection(new, identity.credential)) != identity.machine_id:
                raise RelayError(f"The relay at {new} does not know this machine. Check the address.")
        except RelayError as error:
            error.add_note("Nothing was changed.")
            raise
        with home.changing() as state:
            state.identities[new] = state.identities.pop(old, identity)
            moving = {room.room_id for room in state.rooms if room.origin == old}
            state.rooms = [room for room in state.rooms if room.origin != new or room.room_id not in moving]
            for room in state.rooms:
                room.origin = new if room.origin == old else room.origin
            for name in state.names:
                name.origin = new if name.origin == old else name.origin
    return [room for room in state.rooms if room.origin == new]
