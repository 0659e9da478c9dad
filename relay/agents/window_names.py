"""Which window has which name: the first has the setup's, and the others borrow `-2`, `-3` and so on."""

import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from uuid import uuid4

from relay.agents import hook_client, memory, processes, setups, state_files, windows
from relay.agents.adapters import hooks_of
from relay.agents.setups import Setup
from relay.agents.windows import Place, Window
from relay.client.choose import choose
from relay.client.errors import Conflict, Forbidden, RelayError
from relay.client.home import Home, State
from relay.client.network import proxy_for
from relay.shared.names import NAME_CHARACTERS, name_key

# For how long a session can be resumed under its name.
_KEPT_SECONDS = 30 * 86_400
_MOST_TRIES = 8
_FAREWELL = "its session ended, and the name was let go."


def take(place: Place, folder: str, *, own_process: bool = True) -> Window | None:
    """Open the window, or renew it. None if no agent is connected in this folder.

    Only a hook runs right under the agent, so for others `own_process` is false.
    """
    earlier = place.load()
    setup = setups.find(place.home, place.agent, earlier["folder"] if earlier and earlier["open"] else folder)
    if setup is None:
        return None
    state, refused = Home(place.home).load(), set[str]()
    process = earlier["process"] if earlier and not own_process else processes.agent()
    terminal = earlier.get("terminal") if earlier and not own_process else _take_terminal(place)
    while True:
        with state_files.locked(place.home):
            window = _chosen(place, setup, state, refused, process)
            window["terminal"] = terminal
            place.save(window)
        try:
            entered = hook_client.post(
                window, "", {"name": window["name"], "session_id": window["session_id"]}
            )
            break
        except Conflict as refusal:
            refused.add(name_key(window["name"]))  # Another machine has it.
            if refusal.code != "conflict" or len(refused) == _MOST_TRIES:
                raise
    with place.changing() as window:
        window["session_id"], window["entered_at"] = entered["session_id"], time.time()
        window["failures"] = 0
    let_go_of_ended(place.home)
    return window


def _take_terminal(place: Place) -> list[float] | None:
    """The idle sessions that it showed before are over, as after `/new`."""
    find = getattr(hooks_of(place.agent), "terminal_of", None)
    terminal = processes.identity_of(find(place.session)) if find else None
    for other in windows.every(place.home) if terminal else ():
        there, theirs = windows.place_of(place.home, other), other.get("terminal")
        is_left = terminal and theirs and theirs[0] == terminal[0] and there.idle_mark.exists()
        if is_left and other["open"] and other["session"] != place.session:
            with suppress(RelayError):
                close(there)
    return terminal


def is_running(window: Window) -> bool:
    needed = (window["process"], window.get("terminal"))
    return window["open"] and all(processes.is_alive(each) for each in needed if each)


def _chosen(place: Place, setup: Setup, state: State, refused: set[str], process: list[float]) -> Window:
    room, own = choose(state, setup.room_id, setup.name)
    taken = refused | {name_key(each.name) for each in state.names_in(room) if each is not own}
    for other in windows.every(place.home):
        is_other = (other["agent"], other["session"]) != (place.agent, place.session)
        if is_other and other["room_id"] == room.room_id and (other["extra"] or is_running(other)):
            taken.add(name_key(other["name"]))
    earlier = place.load()
    if earlier and not (earlier["room_id"] == room.room_id and _is_of(own.name, earlier["name"])):
        earlier = None
    wanted = [earlier["name"]] if earlier else []
    name = next((each for each in [*wanted, own.name] if name_key(each) not in taken), None) or next(
        each for number in count(2) if name_key(each := _numbered(own.name, number)) not in taken
    )
    same = earlier if earlier and earlier["name"] == name else None
    return {
        "agent": place.agent,
        "session": place.session,
        "folder": setup.folder,
        "process": process,
        "terminal": None,
        "open": True,
        "origin": room.origin,
        "proxied": proxy_for(room.origin) is not None,
        "credential": state.identities[room.origin].credential,
        "room_id": room.room_id,
        "session_id": own.session_id if name == own.name else same["session_id"] if same else str(uuid4()),
        "name": name,
        "extra": name != own.name,
        "entered_at": 0,
        "introduced": bool(same and same["open"] and same["introduced"]),
        "subagents": 0,
        "shown": same["shown"] if same else [],
        "unsent": same["unsent"] if same else [],
        "failures": earlier["failures"] if earlier else 0,
        "quiet_until": 0,
    }


def _numbered(name: str, number: int) -> str:
    return f"{name[: NAME_CHARACTERS - len(str(number)) - 1]}-{number}"


def _is_of(own: str, name: str) -> bool:
    number = name.rpartition("-")[2]
    return name == own or (number.isdecimal() and name == _numbered(own, int(number)))


def close(place: Place) -> None:
    """The setup's own name stays in the room, with what it owes, for the next session."""
    with place.changing() as window:
        was_open, window["open"] = window["open"], False
    place.idle_mark.unlink(missing_ok=True)
    holders = [each for each in windows.every(place.home) if each["session_id"] == window["session_id"]]
    if window["extra"]:
        with suppress(Forbidden):  # This machine has left the room, and its names with it.
            hook_client.post(window, f"/{window['session_id']}/leave", {"reason": _FAREWELL})
        with place.changing() as window:
            # It may have been resumed meanwhile, and must then enter again.
            window["extra"], window["entered_at"] = window["open"], 0
        memory.forget(place.home, window["session_id"])
    elif was_open and not any(map(is_running, holders)):
        hook_client.post(
            window, f"/{window['session_id']}/check-in", {"attention": "away", "shown": window["unsent"]}
        )


def let_go_of_ended(home: Path) -> None:
    """Close the windows whose agent was killed, or whose end the relay missed."""
    down = set()
    for window in windows.every(home):
        place = windows.place_of(home, window)
        with suppress(FileNotFoundError):
            if not (window["open"] or window["extra"]):
                if time.time() - place.file.stat().st_mtime > _KEPT_SECONDS:
                    place.forget()
            elif not is_running(window) and window["origin"] not in down:
                try:
                    close(place)
                except RelayError:
                    down.add(window["origin"])
