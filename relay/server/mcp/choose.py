"""Which room and which of its own participants a caller means, given what it named, if anything."""

from collections.abc import Sequence

from relay.server.access.rooms.operations import Room
from relay.server.participants.names import OwnName
from relay.shared.errors import Code, Refusal
from relay.shared.names import name_key

_MOST_LISTED = 40


class Unclear(Refusal):
    """A refusal that lists the candidates, and so may be longer than the protocol's errors."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.message = message


def _listed(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def rooms_called(typed: str, rooms: Sequence[Room]) -> list[Room]:
    key = name_key(typed)
    # An id comes first, so that no name can stand in for another room's id.
    by_id = [each for each in rooms if each.room_id == key]
    return by_id or [each for each in rooms if name_key(each.name) == key]


def room(rooms: Sequence[Room], typed: str | None) -> Room:
    if not rooms:
        raise Refusal(Code.FORBIDDEN, "This machine is in no room. Join one with `relay join LINK`.")
    found = rooms if typed is None else rooms_called(typed, rooms)
    if len(found) == 1:
        return found[0]
    choice = f"Give room as one of {_listed([f'{each.name} ({each.room_id})' for each in found or rooms])}."
    if found:
        raise Unclear(Code.INVALID_REQUEST, f"Several rooms fit. {choice}")
    raise Unclear(Code.FORBIDDEN, f"This machine is not a member of that room. {choice}")


def default_name(own: Sequence[OwnName], default_session_id: str | None) -> OwnName:
    found = [each for each in own if default_session_id in (None, each.session_id)]
    if len(found) == 1:
        return found[0]
    if found:
        problem = "This machine has several names in the room."
    elif default_session_id:
        problem = "The Relay-Session header names none of this machine's standing participants."
    else:
        problem = "This machine has no name in the room yet."
    known = f"one of {_listed([each.name for each in own])}, or " if own else ""
    raise Unclear(Code.INVALID_REQUEST, f"{problem} Give as_name: {known}a new name.")
