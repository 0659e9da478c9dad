"""A window's name: taking it, calling the relay under it, and letting it go.

The first window has the setup's name, and the others borrow `-2`, `-3` and so on.
"""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import count
from pathlib import Path
from secrets import token_urlsafe
from threading import Thread
from typing import Any, TypeVar

from relay.agents import hand_over, memory, processes, setups, state_files, windows
from relay.agents.adapters import ON_CALL_VARIABLE, hooks_of
from relay.agents.setups import Setup
from relay.agents.windows import Place, Window
from relay.client import Participant
from relay.client.choose import choose
from relay.client.connection import Connection
from relay.client.errors import Conflict, Forbidden, HomeError, RelayError, Unreachable
from relay.client.home import Home
from relay.shared.keys import PREFIX, is_key
from relay.shared.names import NAME_CHARACTERS, name_key

T = TypeVar("T")

# For one call, connecting included. An agent gives a hook 10 s.
PATIENCE_SECONDS = 4
_RENEW_AFTER_SECONDS = 3600
# For how long a session can be resumed under its name.
_KEPT_SECONDS = 30 * 86_400
_MOST_TRIES = 16
_FAREWELL = "its session ended, and the name was let go."


def route_of(window: Window) -> tuple[str, str, str]:
    return window["origin"], window["credential"], window["session_id"]


def connect(home: Path, window: Window, timeout: float) -> Connection:
    return Connection(window["origin"], window["credential"], timeout=timeout, home=Home(home))


def path_of(window: Window, action: str) -> str:
    return f"/relay/v1/rooms/{window['room_id']}/participants/{window['session_id']}/{action}"


def _patiently(origin: str, request: Callable[[], T]) -> T:
    """In a thread, because no timeout covers looking up a host."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(request())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    if not wait([outcome], PATIENCE_SECONDS).done:
        raise Unreachable(f"{origin} did not answer within {PATIENCE_SECONDS} s.")
    return outcome.result()


def _call(connection: Connection, path: str, body: object = None) -> Any:
    """Each is safe to repeat."""
    method = "GET" if body is None else "POST"
    try:
        return _patiently(connection.origin, partial(connection.call, method, path, body, repeatable=True))
    except Unreachable:
        connection.abort()
        raise
    except Forbidden as refusal:
        if refusal.status == 401:
            refusal.add_note("Run `relay connect` again, or for a borrowed name open a new window.")
        raise


def _post(place: Place, window: Window, action: str, body: object) -> Any:
    return _call(connect(place.home, window, PATIENCE_SECONDS), path_of(window, action), body)


def check_in(place: Place, window: Window, attention: str, *, recap: bool = False) -> Any:
    body = {"attention": attention, "shown": window["unsent"], "recap": recap}
    found = _post(place, window, "check-in", body)
    _note_sent(place, window["unsent"])
    return found


def acknowledge(place: Place, window: Window, more: Sequence[int] = ()) -> None:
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


def agent_of(home: Path, setup: Setup) -> Participant:
    """The setup's name, through its key. An earlier release's setup gets one now."""
    state = Home(home).load()
    own = Participant(Home(home), state, choose(state, setup.room_id, setup.name)[1])
    return _patiently(own.room.url, partial(own.with_key, check=False))


def try_setup(home: Path, agent: str) -> None:
    """Ask for the news of the working folder's name, which marks nothing."""
    own = agent_of(home, setup_here(home, agent))
    _call(own.connection, f"/relay/v1/rooms/{own.room.room_id}/participants/{own.session_id}/news")


def is_entered(window: Window) -> bool:
    return is_key(window["credential"]) and abs(time.time() - window["entered_at"]) < _RENEW_AFTER_SECONDS


def take(place: Place, folder: str, *, own_process: bool = True) -> Window | None:
    """Open the window, or renew it. None if no agent is connected in this folder.

    Only a hook runs right under the agent, so for others `own_process` is false. They only renew.
    """
    earlier = place.load()
    setup = setups.find(place.home, place.agent, earlier["folder"] if earlier and earlier["open"] else folder)
    if setup is None:
        return None
    own, refused = agent_of(place.home, setup), set[str]()
    if earlier and earlier["extra"] and not is_key(earlier["credential"]):
        _give_key(place, earlier)
    process = earlier["process"] if earlier and not own_process else processes.agent()
    terminal = earlier.get("terminal") if earlier and not own_process else _take_terminal(place)
    while True:
        with state_files.locked(place.home):
            if not (own_process or ((earlier := place.load()) and earlier["open"])):
                return None
            window = _chosen(place, setup, own, refused, process)
            window["terminal"] = terminal
            window["cwd"] = earlier.get("cwd", folder) if earlier and not own_process else folder
            if earlier and not own_process:
                window["subagents"] = earlier.get("subagents", 0)
            place.save(window)
        try:
            session_id = _enter(place, window, own)
            break
        except (Conflict, Forbidden) as refusal:
            # Somebody else has the name, or an earlier window was dismissed under it.
            refused.add(name_key(window["name"]))
            is_taken = refusal.code == "conflict" or (refusal.status == 403 and not window["session_id"])
            if not is_taken or len(refused) == _MOST_TRIES:
                raise
    hand_over.wait_for_responder(place.home, session_id)
    with place.changing() as window:
        window["session_id"], window["entered_at"] = session_id, time.time()
        window["failures"] = window["quiet_until"] = 0
    let_go_of_ended(place.home)
    return window


def _enter(place: Place, window: Window, own: Participant) -> str:
    """A borrowed name is made by the setup's key, and so has no more rights, and ends with it."""
    room, body = f"/relay/v1/rooms/{window['room_id']}", {"name": window["name"]}
    if window["session_id"]:
        entered = _call(connect(place.home, window, PATIENCE_SECONDS), f"{room}/participants", body)
    else:
        body |= {"label": "window", "secret": window["credential"].removeprefix(PREFIX)}
        entered = _call(own.connection, f"{room}/keys", body)
    return str(entered["session_id"])


def _give_key(place: Place, window: Window) -> None:
    """To a name that an earlier release borrowed with the machine's credential."""
    secret = token_urlsafe(32)
    body = {"name": window["name"], "label": "window", "moderator": False, "secret": secret}
    _call(connect(place.home, window, PATIENCE_SECONDS), f"/relay/v1/rooms/{window['room_id']}/keys", body)
    with place.changing() as window:
        window["credential"] = PREFIX + secret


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


def _chosen(place: Place, setup: Setup, own: Participant, refused: set[str], process: list[float]) -> Window:
    room = own.room
    others = [each for each in own.state.names if each.session_id != own.session_id]
    taken = refused | {name_key(each.name) for each in others if each.room_id == room.room_id}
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
    lender = sha256(own.credential.encode()).hexdigest()
    if name == own.name:
        credential, session_id = own.credential, own.session_id
    elif same and same["extra"] and same.get("lender", lender) == lender:
        credential, session_id = same["credential"], same["session_id"]
    else:
        # Saved before the relay hears of it, so that a lost answer makes no second name.
        credential, session_id = PREFIX + token_urlsafe(32), ""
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
        "origin": room.url,
        "credential": credential,
        "lender": lender,
        "machine_id": own.identity.machine_id,
        "room_id": room.room_id,
        "session_id": session_id,
        "name": name,
        "extra": name != own.name,
        "entered_at": 0,
        "introduced": bool(same and same["open"] and same["introduced"]),
        "pinned": same.get("pinned", 0) if same else 0,
        "transcript": same.get("transcript") if same else None,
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
    # It holds messages, and a listener that is killed leaves it behind.
    place.news_file.unlink(missing_ok=True)
    holders = [each for each in windows.every(place.home) if each["session_id"] == window["session_id"]]
    if window["extra"]:
        if session_id := window["session_id"]:
            with suppress(Forbidden):  # Its key has ended, and the name with it.
                _post(place, window, "leave", {"reason": _FAREWELL})
        with place.changing() as window:
            # It may have been resumed meanwhile, and must then borrow the name again.
            if window["session_id"] == session_id:
                window["extra"], window["entered_at"] = window["open"], 0
                window["credential"], window["session_id"] = PREFIX + token_urlsafe(32), ""
        memory.forget(place.home, session_id)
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
                elif window["credential"] and not is_key(window["credential"]):
                    with place.changing() as old:  # An earlier release put the machine's there.
                        old["credential"] = old["credential"] if old["open"] else ""
            elif not is_running(window) and window["origin"] not in down:
                try:
                    close(place)
                except RelayError:
                    down.add(window["origin"])
