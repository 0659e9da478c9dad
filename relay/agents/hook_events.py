"""What a window is told, and when.

In the midst of work, a hook reads what the window's listener has written. It asks the relay itself at a
session's first prompt, at a stop, and when there is no listener.
"""

import json
import os
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from relay.agents import setups, window_names
from relay.agents.adapters import ON_CALL_VARIABLE, Event, Say, hooks_of
from relay.agents.hook_delivery import deliver, foretell, is_due, keep
from relay.agents.windows import Place, Window, cause_of, note_failure, unseen
from relay.client.errors import RelayError

_FIRST_PAUSE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 120
# With no listener, and a relay that takes longer than this, tool calls ask it for a tenth of the time.
_FAR_SECONDS = 0.5


def answer(home: str, agent: str, event: Event) -> int:
    """Give the exit status."""
    place, hooks = Place(Path(home), agent, event.session), hooks_of(agent)
    if event.moment == "idle":
        from relay.agents import listener

        return listener.wake_when_asked(
            place, event.folder, partial(hooks.wake, event, partial(_wake, place))
        )
    _hear_or_back_off(place, event, partial(hooks.say, event))
    return 0


def answer_in_bridge(home: Path, agent: str, given: Any, is_wanted: Callable[[], bool]) -> str:
    """For a hook that starts no process. It fails open too."""
    hooks: Any = hooks_of(agent)
    said = list[str]()

    def say(event: Event, text: str) -> None:
        if not is_wanted():
            raise CancelledError  # So nothing is marked as shown.
        said.append(hooks.answer_of(event, text))

    try:
        if (event := hooks.understand(given, [])) and not os.environ.get(ON_CALL_VARIABLE):
            with suppress(CancelledError):
                _hear_or_back_off(Place(home, agent, event.session), event, partial(say, event))
    except Exception as error:
        note_failure(home, agent, error)
    return "".join(said)


def _hear_or_back_off(place: Place, event: Event, say: Say) -> None:
    try:
        _hear(place, event, say)
    except RelayError:
        with suppress(FileNotFoundError):
            _back_off(place)
            _note_moment(place, event)
        raise


def answer_check(home: str, agent: str) -> int:
    try:
        window_names.try_setup(Path(home), agent)
    except (RelayError, OSError) as error:
        print(json.dumps({"ok": False, "cause": cause_of(error)}))
    else:
        print(json.dumps({"ok": True}))
    return 0


def _hear(place: Place, event: Event, say: Say) -> None:
    window = place.load()
    if event.moment == "end":
        if window:
            window_names.close(place)
        return
    if event.moment == "compact":
        if window:
            place.note_forgotten()
        return
    if _is_delegating(place, window, event):
        return
    if not (window or setups.find(place.home, place.agent, event.folder)):
        return
    is_open = window is not None and window["open"] and event.moment != "start"
    if event.moment == "rest":
        # It may come from a process beside the agent, so it opens no window.
        if not (window and is_open):
            return
        if place.news() is None and not _is_backing_off(place, window, event):
            window_names.check_in(place, window, "away")
    elif window and is_open and not _must_ask(place, window, event):
        news = place.news()
        if event.is_heard and news and is_due(place, window, news):
            deliver(place, news, say)
    elif not (window and is_open and _is_backing_off(place, window, event)):
        if not (window and is_open and window_names.is_entered(window)):
            window = window_names.take(place, event.folder)
        if window is None or _ask(place, window, event, say):
            return
    _note_moment(place, event)


def _must_ask(place: Place, window: Window, event: Event) -> bool:
    news = place.news()
    if news is None or event.moment in ("stop", "pause"):
        return True
    if not window["introduced"]:
        # In an outage, a tool call does not wait to be introduced.
        return event.moment == "prompt" or not news.get("is_unknown")
    return bool(unseen(window, news)) and place.has_just_acted()


def _ask(place: Place, window: Window, event: Event, say: Say) -> bool:
    """True if the agent is kept from stopping."""
    if event.moment == "start":
        # It may be closed again unprompted, so what waits is shown only with the first prompt.
        place.note_forgotten()
        if _is_compacted(event):
            found = window_names.check_in(place, window, "working", recap=True)
            # Codex would cut a longer text, so pings wait for the next hook.
            deliver(place, found | {"entries": []}, say)
    elif event.moment == "stop":
        return keep(place, window, say)
    elif event.moment == "pause":
        foretell(place, window, say)
    elif event.is_heard:
        began = time.monotonic()
        found = window_names.check_in(place, window, "working", recap=not window["introduced"])
        took = time.monotonic() - began
        has_shown = deliver(place, found, say)
        if not window["introduced"]:
            _note_transcript(place, event)
        if place.news() is None:
            _do_without_listener(place, has_shown, took)
    return False


def _is_compacted(event: Event) -> bool:
    """Some agents then start the session again, in the midst of its work."""
    return event.moment == "start" and event.given.get("source") == "compact"


def _note_transcript(place: Place, event: Event) -> None:
    """For an agent that shows only there that it was compacted."""
    if hasattr(hooks_of(place.agent), "transcript") and (path := event.given.get("transcript_path")):
        with place.changing() as window:
            window["transcript"] = (path, Path(path).stat().st_size if Path(path).exists() else 0)


def _do_without_listener(place: Place, has_shown: bool, took: float) -> None:
    if not (window := place.load()):
        return
    if has_shown:
        window_names.check_in(place, window, "working")
    if took > _FAR_SECONDS and window["origin"].startswith("https:"):
        with place.changing() as window:
            window["quiet_until"] = time.time() + 9 * took


def _back_off(place: Place) -> None:
    with place.changing() as window:
        pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(window["failures"], 10), _LONGEST_PAUSE_SECONDS)
        window["failures"] += 1
        window["quiet_until"] = time.time() + pause
        # The name may have lapsed, or the relay moved.
        window["entered_at"] = 0


def _is_backing_off(place: Place, window: Window, event: Event) -> bool:
    """After a failure, or from a far relay for want of a listener, which may since have come."""
    # A stop may be the last chance to hear, and a pause decides whether there is one.
    if event.moment == "stop" or (not window["failures"] and (event.moment == "pause" or place.news())):
        return False
    # Not for longer if the clock is set back.
    return 0 < window["quiet_until"] - time.time() <= _LONGEST_PAUSE_SECONDS


def _is_delegating(place: Place, window: Window | None, event: Event) -> bool:
    """While it is, a subagent would be told in its place."""
    if event.moment != "delegate" and not (window and window.get("subagents")):
        return False
    if window and event.moment != "tool":
        with place.changing() as window:
            # One that is cancelled never returns, so a turn's start or end forgets them all.
            step = {"delegate": 1, "return": -1}.get(event.moment)
            window["subagents"] = max(window.get("subagents", 0) + step, 0) if step else 0
    return not window or window["subagents"] > 0


def _note_moment(place: Place, event: Event) -> None:
    is_new = event.moment == "start" and not _is_compacted(event)
    if is_new or event.moment in ("stop", "rest"):
        place.note_rest()
    else:
        place.note_activity()


def _wake(place: Place, say: Say) -> None:
    def say_and_note(text: str) -> None:
        say(text)
        place.note_activity()

    window, news = place.load(), place.news()
    if window and news and not window["introduced"]:
        news = window_names.check_in(place, window, "working", recap=True)
    if news:
        deliver(place, news, say_and_note)
