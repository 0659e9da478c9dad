"""Giving up a name. With its last session, a machine leaves the room."""

from contextlib import suppress
from dataclasses import dataclass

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


def leave(home: Home, calls: Calls, room: Room, machine_id: str) -> Departure:
    home.check_writable()
    saved, connection = calls.saved, calls.connection
    saved_room = SavedRoom(room.url, room.room_id, room.name)
    is_member, remaining, owed = room.room_id in room_names(connection), [], 0
    if is_member:
        # Not as the name, which cannot be renewed if it was dismissed.
        sessions = connection.get(calls.path("/sessions"))["sessions"]
        present = {each["session_id"]: each["title"] for each in sessions if each["machine_id"] == machine_id}
        held = {each.session_id: each.name for each in home.load().names_in(saved_room)} | present
        remaining = sorted(title for each, title in held.items() if each != saved.session_id)
        with suppress(Forbidden):  # It was dismissed, and so owes nothing.
            found = calls.get(f"{calls.own}/unread", limit=1, pause="ignore")
            owed = len(found["owed"]) + found.get("more_owed", 0)
        connection.call("DELETE", calls.path(f"/standing/{saved.session_id}"))
    if is_member and not remaining:
        try:
            connection.call("DELETE", calls.path(f"/members/{machine_id}", protocol=True))
            is_member = False
        except Conflict:
            pass  # A room's owner stays.
    with home.changing() as state:
        state.names = [each for each in state.names if each.session_id != saved.session_id]
        if not is_member:
            state.names = [each for each in state.names if not each.is_in(saved_room)]
            state.rooms = [each for each in state.rooms if not saved.is_in(each)]
            identity = state.identities[room.url]
            made = identity.room_ids_by_name.items()
            identity.room_ids_by_name = {key: each for key, each in made if each != room.room_id}
    return Departure(is_member, remaining, owed)
