"""A window's name: taking it, calling the relay under it, and letting it go.

The first window has the setup's name, and the others borrow `-2`, `-3` and so on.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Thread
from typing import Any
from uuid import uuid4

from relay.agents import memory, processes, setups, state_files, windows
from relay.agents.adapters import ON_CALL_VARIABLE, hooks_of
from relay.agents.setups import Setup
from relay.agents.windows import Place, Window
from relay.client.choose import choose
from relay.client.connection import Connection
from relay.client.errors import Conflict, Forbidden, HomeError, RelayError, Unreachable
from relay.client.home import Home, State
from relay.shared.names import NAME_CHARACTERS, name_key

# For one call, connecting included. An agent gives a hook 10 s.
PATIENCE_SECONDS = 4
_RENEW_AFTER_SECONDS = 3600
# For how long a session can be resumed under its name.
_KEPT_SECONDS = 30 * 86_400
_MOST_TRIES = 8
_FAREWELL = "its session ended, and the name was let go."


def route_of(window: Window) -> tuple[str, str, str]:
    return window["origin"], window["credential"], window["session_id"]


def connect(home: Path, window: Window, timeout: float) -> Connection:
    return Connection(window["origin"], window["credential"], timeout=timeout, home=Home(home))


def path_of(window: Window, action: str) -> str:
    return f"/relay/v1/rooms/{window['room_id']}/participants/{window['session_id']}/{action}"


def _call(connection: Connection, path: str, body: object = None) -> Any:
    """Each is safe to repeat. In a thread, because no timeout covers looking up a host."""
    outcome = list[Any]()

    def call() -> None:
        try:
            outcome.append(connection.call("GET" if body is None else "POST", path, body, repeatable=True))
        except RelayError as error:
            outcome.append(error)

    thread = Thread(target=call, daemon=True)
    thread.start()
    thread.join(PATIENCE_SECONDS)
    if not outcome:
        connection.abort()
        raise Unreachable(f"{connection.origin} did not answer within {PATIENCE_SECONDS} s.")
    if isinstance(outcome[0], RelayError):
        raise outcome[0]
    return outcome[0]


def _post(place: Place, window: Window, action: str, body: object) -> Any:
    return _call(connect(place.home, window, PATIENCE_SECONDS), path_of(window, action), body)


def check_in(place: Place, window: Window, attention: str) -> Any:
    found = _post(place, window, "check-in", {"attention": attention, "shown": window["unsent"]})
    _note_sent(place, window["unsent"])
    return found


def acknowledge(place: Place, window: Window, more: Sequence[int]) -> None:
    _post(place, window, "read", {"entry_ids": [*window["unsent"], *more]})
    _note_sent(place, window["unsent"])


def _note_sent(place: Place, sent: Sequence[int]) -> None:
    if sent:
        with place.changing() as window:
            window["unsent"] = [each for each in window["unsent"] if each not in sent]


def setup_here(home: Path, agent: str) -> Setup:
    if os.environ.get(ON_CALL_VARIABLE):
        raise HomeError(f"{ON_CALL_VARIABLE} is set, which keeps the hooks and tools silent. Unset it.")
    if not (setup := setups.find(home, agent, Path.cwd())):
        raise HomeError(f"This folder is in no room. Run `relay connect {agent} --as NAME` in it.")
    return setup


def try_setup(home: Path, agent: str) -> None:
    """Ask for the news of the working folder's name, which marks nothing."""
    setup, state = setup_here(home, agent), Home(home).load()
    room, own = choose(state, setup.room_id, setup.name)
    connection = Connection(room.origin, state.identities[room.origin].credential, home=Home(home))
    _call(connection, f"/relay/v1/rooms/{room.room_id}/participants/{own.session_id}/news")


def is_entered(window: Window) -> bool:
    return abs(time.time() - window["entered_at"]) < _RENEW_AFTER_SECONDS


def take(place: Place, folder: str, *, own_process: bool = True) -> Window | None:
    """Open the window, or renew it. None if no agent is connected in this folder.

    Only a hook runs right under the agent, so for others `own_process` is false. They only renew.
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
            if not (own_process or ((earlier := place.load()) and earlier["open"])):
                return None
            window = _chosen(place, setup, state, refused, process)
            window["terminal"] = terminal
            if earlier and not own_process:
                window["subagents"] = earlier.get("subagents", 0)
            place.save(window)
        try:
            entered = _call(
                connect(place.home, window, PATIENCE_SECONDS),
                f"/relay/v1/rooms/{window['room_id']}/participants",
                {"name": window["name"], "session_id": window["session_id"]},
            )
            break
        except Conflict as refusal:
            refused.add(name_key(window["name"]))  # Another machine has it.
            if refusal.code != "conflict" or len(refused) == _MOST_TRIES:
                raise
    with place.changing() as window:
        window["session_id"], window["entered_at"] = entered["session_id"], time.time()
        window["failures"] = window["quiet_until"] = 0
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
    # An earlier session may have ended before it could tell the relay what it had shown.
    left = [each for each in windows.every(place.home) if each["session_id"] == own.session_id]
    unsent = [entry for each in left if name == own.name and not is_running(each) for entry in each["unsent"]]
    return {
        "agent": place.agent,
        "session": place.session,
        "folder": setup.folder,
        "process": process,
        "terminal": None,
        "open": True,
        "origin": room.origin,
        "credential": state.identities[room.origin].credential,
        "room_id": room.room_id,
        "session_id": own.session_id if name == own.name else same["session_id"] if same else str(uuid4()),
        "name": name,
        "extra": name != own.name,
        "entered_at": 0,
        "introduced": bool(same and same["open"] and same["introduced"]),
        "subagents": 0,
        "shown": [*(same["shown"] if same else []), *unsent],
        "unsent": sorted({*(same["unsent"] if same else []), *unsent}),
        "rested_at": same.get("rested_at", 0) if same else 0,
        "failures": earlier["failures"] if earlier else 0,
        "quiet_until": earlier["quiet_until"] if earlier else 0,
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
            _post(place, window, "leave", {"reason": _FAREWELL})
        with place.changing() as window:
            # It may have been resumed meanwhile, and must then enter again.
            window["extra"], window["entered_at"] = window["open"], 0
        memory.forget(place.home, window["session_id"])
    elif was_open and not any(map(is_running, holders)):
        check_in(place, window, "away")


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
