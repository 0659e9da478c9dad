"""Giving up a name. With its last session, a machine leaves the room."""

from contextlib import suppress
from dataclasses import dataclass

from relay.client import devices
from relay.client.calls import Calls
from relay.client.errors import Conflict, Forbidden
from relay.client.home import Home, SavedRoom
from relay.client.join_room import room_names
from relay.client.room import Room


@dataclass(frozen=True)
class Departure:
    still_member: bool
    remaining: list[str]
    """This machine's other names in the room."""
    replies_given_up: int
    signed_out: bool = False
    """Only this device or key has gone. The name stays in the room."""


def _owed(calls: Calls) -> int:
    with suppress(Forbidden):  # It was dismissed, and so owes nothing.
        found = calls.get(f"{calls.own}/unread", limit=1, pause="ignore")
        return int(len(found["owed"]) + found.get("more_owed", 0))
    return 0


def leave_by_key(home: Home, calls: Calls, is_held: bool, is_saved: bool) -> Departure:
    """A person's key, and one that is held here, is signed out. Any other gives up its name."""
    if is_held:
        home.check_writable()
    key = {} if is_held else calls.again(lambda: calls.connection.get("/relay/v1/key"))
    if is_held or key["device"] or key["person"]:
        devices.sign_out(calls.connection)
        left = Departure(True, [], 0, signed_out=True)
    else:
        left = Departure(True, [], _owed(calls))
        calls.call("DELETE", f"/standing/{calls.saved.session_id}")
    if is_held or (is_saved and not left.signed_out):
        with home.if_writable(), home.changing() as state:
            state.forget(calls.saved)
    return left


def leave(home: Home, calls: Calls, room: Room, machine_id: str) -> Departure:
    home.check_writable()
    saved, connection = calls.saved, calls.connection
    saved_room = SavedRoom(room.url, room.room_id, room.name)
    is_member, remaining, owed = room.room_id in room_names(connection), [], 0
    if is_member:
        # Not as the name, which cannot be renewed if it was dismissed.
        sessions = connection.get(calls.path("/sessions"))["sessions"]
        present = {each["session_id"]: each["title"] for each in sessions if each["machine_id"] == machine_id}
        state = home.load()
        own = [each for each in state.names_in(saved_room) if each.session_id not in state.held_keys]
        held = {each.session_id: each.name for each in own} | present
        remaining = sorted(title for each, title in held.items() if each != saved.session_id)
        owed = _owed(calls)
        connection.call("DELETE", calls.path(f"/standing/{saved.session_id}"))
    if is_member and not remaining:
        try:
            connection.call("DELETE", f"/v1/rooms/{room.room_id}/members/{machine_id}")
            is_member = False
        except Conflict:
            pass  # A room's owner stays.
    with home.changing() as state:
        state.forget(saved)
        if not is_member:
            for name in [each for each in state.names if each.is_in(saved_room)]:
                if name.session_id not in state.held_keys:
                    state.forget(name)
            state.rooms = [each for each in state.rooms if not saved.is_in(each) or state.names_in(each)]
            identity = state.identities[room.url]
            made = identity.room_ids_by_name.items()
            identity.room_ids_by_name = {key: each for key, each in made if each != room.room_id}
    return Departure(is_member, remaining, owed)
