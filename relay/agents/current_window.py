"""Which window a command or an MCP call comes from, so that it acts under that window's name."""

import atexit
import os
from pathlib import Path

from relay.agents import windows
from relay.agents.adapters import hooks_of
from relay.agents.windows import Window
from relay.client import Participant
from relay.client.choose import choose_room, rooms_called
from relay.client.home import Home, SavedName
from relay.shared.names import name_key


def _named_by_variable(window: Window) -> bool:
    variable = hooks_of(window["agent"]).SESSION_VARIABLE
    return variable is not None and os.environ.get(variable) == window["session"]


def surrounding(home: Path, agent: str | None = None) -> Window | None:
    """The nearest agent above this process decides. A sandbox may hide it, and leave only its variable."""
    found = [each for each in windows.every(home) if each["open"] and agent in (None, each["agent"])]
    if not found:
        return None
    from relay.agents import processes

    found.sort(key=lambda each: not _named_by_variable(each))
    for pid in processes.ancestors():
        for each in found:
            if each["process"][0] == pid and processes.is_alive(each["process"]):
                return each
    return found[0] if _named_by_variable(found[0]) else None


def participant_of(home: Home, window: Window) -> Participant:
    state = home.load()
    room = choose_room(state, window["room_id"])
    saved = SavedName(room.origin, room.room_id, window["session_id"], window["name"])
    saved.renewed_at = window["entered_at"]
    return Participant(home, state, saved)


def participant(room: str | None, name: str | None) -> Participant:
    """As `Participant.load`, but within an agent's window, the window's name is the default."""
    home = Home()
    window = surrounding(home.folder)
    if window and (name is None or name_key(name) == name_key(window["name"])):
        meant = rooms_called(home.load(), room or window["room_id"])
        if any(each.room_id == window["room_id"] for each in meant):
            place = windows.place_of(home.folder, window)
            place.note_call()
            atexit.register(place.note_call)
            return participant_of(home, window)
    return Participant.load(name, room=room)
