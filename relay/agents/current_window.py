"""Which window a command or an MCP call comes from, so that it acts under that window's name."""

import atexit
import os
from contextlib import suppress
from pathlib import Path

from relay.agents import windows
from relay.agents.adapters import hooks_of
from relay.agents.windows import Place, Window
from relay.client import Participant, given_key
from relay.client.choose import choose_room, rooms_called
from relay.client.errors import HomeError, RelayError
from relay.client.home import Home, SavedKey, SavedName
from relay.shared.keys import PREFIX, is_key
from relay.shared.names import name_key
from relay.shared.task_standing import Reader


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


def before_call(place: Place, window: Window) -> None:
    """The relay must first know what hooks have shown, or it would give that again."""
    place.note_call()
    if window["unsent"]:
        from relay.agents import window_names

        with suppress(RelayError, OSError):
            window_names.acknowledge(place, window)


def _participant_of(home: Home, window: Window) -> Participant:
    place = windows.place_of(home.folder, window)
    if not (window["session_id"] and is_key(window["credential"])):
        from relay.agents import window_names

        if not (entered := window_names.take(place, window["folder"], own_process=False)):
            raise HomeError(f"{window['folder']} is no longer connected. Start the agent again.")
        window = entered
    before_call(place, window)
    atexit.register(place.note_call)
    state = home.load()
    room = choose_room(state, window["room_id"])
    saved = SavedName(room.origin, room.room_id, window["session_id"], window["name"])
    key = SavedKey(window["credential"].removeprefix(PREFIX), machine_id=window["machine_id"])
    return Participant(home, state, saved, key=key)


def _is_meant(home: Home, window: Window, room: str | None, name: str | None) -> bool:
    state = home.load()
    if given_key.is_set():
        # An agent that was connected from RELAY_KEY passes it on to its commands.
        own = [
            state.agent_keys.get(each.session_id) for each in state.names if each.room_id == window["room_id"]
        ]
        if all(each.secret != given_key.read(None).secret for each in own if each):
            return False
    is_its_name = name is None or name_key(name) == name_key(window["name"])
    meant = rooms_called(state, room or window["room_id"])
    return is_its_name and any(each.room_id == window["room_id"] for each in meant)


def participant(room: str | None, name: str | None) -> Participant:
    """As `Participant.load_unasked`. In an agent's window its name is the default, and each acts by a key."""
    home = Home()
    if not (window := surrounding(home.folder)):
        return Participant.load_unasked(name, room)
    if _is_meant(home, window, room, name):
        return _participant_of(home, window)
    return Participant.load_unasked(name, room).with_key(check=False)


def task_reader(me: Participant) -> Reader | None:
    """None outside an agent's window, where nobody needs advice on a task."""
    if not (window := surrounding(me.home.folder)):
        return None
    if window["session_id"] != me.session_id:
        return Reader(me.identity.machine_id, (), me.session_id)
    from relay.agents import setups

    return setups.task_reader(me.home.folder, window)
