"""Waiting beside an idle window until it should be woken."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from relay.agents import hook_events, memory, setups, state_files, window_names
from relay.agents.adapters import Event, Hooks, Say
from relay.agents.current_window import participant_of
from relay.agents.windows import Place, Window
from relay.client import Entry, Participant
from relay.client.errors import RelayError, Unreachable
from relay.client.home import Home

# Between two waits it sees whether the room is paused.
_WAIT_SECONDS = 20
# During one, how often it sees whether the window is still to be woken.
_WATCH_SECONDS = 1
_PAUSE_SECONDS = 0.25
_HELD_BACK_SECONDS = 2
# The hook that opens a window runs beside this one.
_OPENING_SECONDS = 30

# So that the process does not end while its other thread is telling the relay.
_letting_go = threading.Lock()


def wake_when_asked(place: Place, event: Event, hooks: Hooks) -> int:
    """Give the exit status. No other waker comes until the agent next stops, so it repeats a failure."""
    # The client tells of retries on stderr, which Claude Code would give to its model along with the wake.
    logging.disable()
    while window := _wait(place, event.folder):
        with suppress(RelayError, OSError):
            if (status := hooks.wake(event, partial(_deliver, place, window))) is not None:
                return status
        time.sleep(_HELD_BACK_SECONDS)
        if not _is_wanted(place):
            break
    return 0


def _wait(place: Place, folder: str) -> Window | None:
    """Give the window once it is to be woken. None if it has ended, or a later waker has taken over."""
    setup = setups.find(place.home, place.agent, folder)
    window = place.load()
    terminal = window.get("terminal") if window else None
    if not (setup and (setup.wakes_per_hour or (terminal and window and window["extra"]))):
        return None
    state_files.write(place.waker_file, os.getpid())
    if not setup.wakes_per_hour:
        _close_when_ended(place)
        return None
    if terminal:
        threading.Thread(target=_close_when_ended, args=[place], daemon=True).start()
    opening_until = time.monotonic() + _OPENING_SECONDS
    while not _idle_window(place) and time.monotonic() < opening_until:
        time.sleep(_PAUSE_SECONDS)
    while _is_wanted(place) and (setup := setups.find(place.home, place.agent, folder)):
        budget = (place.home, f"{setup.room_id}/{setup.name}", setup.wakes_per_hour)
        if not setup.wakes_per_hour:
            break
        if not (window := _idle_window(place)):
            time.sleep(_PAUSE_SECONDS)
            continue
        with suppress(RelayError):
            if not window["entered_at"]:
                window_names.take(place, folder, own_process=False)
                continue
            # It does not listen while it could not wake the agent, so the room sees that it is away.
            me = participant_of(Home(place.home), window)
            if memory.may_wake(*budget) and not me.room.rules().paused:
                should_listen = partial(_should_listen, place, folder, setup)
                found = _pings(me, should_listen)
                if not found:
                    continue
                window = _idle_window(place)
                if window and all(each.entry_id in window["shown"] for each in found):
                    me.mark_read(found)
                elif window and should_listen() and not me.room.rules().paused and memory.spend_wake(*budget):
                    return window
        time.sleep(_HELD_BACK_SECONDS)
    _let_go(place)
    return None


def _pings(me: Participant, should_listen: Callable[[], bool]) -> Sequence[Entry]:
    """One wait, broken off once it no longer `should_listen`. The room then sees that nobody listens."""
    over = threading.Event()

    def watch() -> None:
        while not over.wait(_WATCH_SECONDS):
            if not should_listen():
                me.abort()

    threading.Thread(target=watch, daemon=True).start()
    try:
        return me.unread("addressed", timeout=_WAIT_SECONDS).entries
    except Unreachable:
        if should_listen():
            raise
        return ()
    finally:
        over.set()


def _should_listen(place: Place, folder: str, setup: setups.Setup) -> bool:
    unchanged = setups.find(place.home, place.agent, folder) == setup
    return bool(unchanged and _is_wanted(place) and _idle_window(place))


def _close_when_ended(place: Place) -> None:
    """When a terminal closes, the daemon behind it runs no hook for a minute."""
    while _is_wanted(place):
        time.sleep(_PAUSE_SECONDS)
    _let_go(place)


def _let_go(place: Place) -> None:
    with _letting_go:
        window_names.let_go_of_ended(place.home)


def _deliver(place: Place, window: Window, say: Say) -> None:
    """Once something is said, the wake must go ahead, even if the relay cannot be told that it was shown."""

    def say_and_note(text: str) -> None:
        say(text)
        place.note_activity()

    with suppress(RelayError):
        hook_events.deliver(place, window, say_and_note)


def _idle_window(place: Place) -> Window | None:
    window = place.load()
    return window if window and window["open"] and place.idle_mark.exists() else None


def _is_wanted(place: Place) -> bool:
    window = place.load()
    is_latest = state_files.read(place.waker_file) == os.getpid()
    return bool(is_latest and window and window_names.is_running(window))
