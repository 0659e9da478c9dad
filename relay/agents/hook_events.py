"""What a window is told, and when. With nothing to say, it takes no lock and loads little."""

import time
from collections.abc import Sequence
from typing import Any

from relay.agents import hook_client, memory, setups
from relay.agents.adapters import Event, Say
from relay.agents.windows import Place, Window

_RENEW_AFTER_SECONDS = 3600
_MOST_REMEMBERED = 200


def hear(place: Place, event: Event, say: Say) -> None:
    window = place.load()
    if event.moment == "end":
        if window:
            from relay.agents import window_names

            window_names.close(place)
        return
    if _is_delegating(place, window, event):
        return
    # A stop may be the last chance to hear, so it always tries.
    if (
        event.moment not in ("start", "stop")
        and window
        and window["open"]
        and hook_client.is_backing_off(window)
    ):
        note_moment(place, event)
        return
    if event.moment == "start" or not (window and window["open"] and _is_fresh(window)):
        if not (window or setups.find(place.home, place.agent, event.folder)):
            return
        from relay.agents import window_names

        window = window_names.take(place, event.folder)
    if window is None:
        return
    if event.moment == "start":
        # It may be closed again unprompted, so what waits is shown only with the first prompt.
        with place.changing() as window:
            window["introduced"] = False
    elif event.moment == "stop":
        if _keep(place, window, say):
            return
    elif event.moment == "pause":
        _foresee(place, window, say)
    elif event.moment == "rest":
        _check_in(place, window, "away")
    elif event.is_heard:
        deliver(place, window, say)
    note_moment(place, event)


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


def _is_fresh(window: Window) -> bool:
    return abs(time.time() - window["entered_at"]) < _RENEW_AFTER_SECONDS


def note_moment(place: Place, event: Event) -> None:
    # A session also starts again in the midst of its work, when it is compacted.
    is_new = event.moment == "start" and event.given.get("source") != "compact"
    if is_new or event.moment in ("stop", "rest"):
        place.idle_mark.touch()
    else:
        place.note_activity()


def _check_in(place: Place, window: Window, attention: str) -> Any:
    sent = window["unsent"]
    found = hook_client.post(
        window, f"/{window['session_id']}/check-in", {"attention": attention, "shown": sent}
    )
    if sent:
        with place.changing() as window:
            window["unsent"] = [each for each in window["unsent"] if each not in sent]
    return found


def _note_shown(window: Window, entries: Sequence[Any]) -> None:
    ids = [each["entry_id"] for each in entries]
    window["shown"] = [*window["shown"], *ids][-_MOST_REMEMBERED:]
    window["unsent"] += ids


def _tell(say: Say, found: Any, unseen: list[Any], before: list[str], after: list[str]) -> Sequence[Any]:
    """Give the entries that there was room for. The others stay unread, for the next hook."""
    from relay.agents import hook_text

    def told(entries: Sequence[Any]) -> str:
        more = found["has_more"] or len(entries) < len(unseen)
        news = [hook_text.news(entries, found["owed"], more)] if entries else []
        return "\n".join([*before, *news, *after])

    entries = hook_text.fitting(unseen, told)
    if text := told(entries):
        say(text)
    return entries


def deliver(place: Place, window: Window, say: Say) -> None:
    """Show each new ping once, also when the hooks of parallel tool calls race."""
    found = _check_in(place, window, "working")
    if window["introduced"] and not found["entries"]:
        return
    from relay.agents import hook_text

    with place.changing() as window:
        unseen = [each for each in found["entries"] if each["entry_id"] not in window["shown"]]
        opening = []
        if not window["introduced"]:
            opening.append(hook_text.introduction(window["name"]))
            if older := [each for each in found["owed"] if all(each != new["entry_id"] for new in unseen)]:
                opening.append(hook_text.reminder(older, stopping=False, more=found.get("more_owed", 0)))
        entries = _tell(say, found, unseen, opening, [])
        window["introduced"] = True
        _note_shown(window, entries)
    if entries:
        _check_in(place, window, "working")


def _foresee(place: Place, window: Window, say: Say) -> None:
    found = _check_in(place, window, "working")
    if owed := memory.not_yet_kept_for(place.home, window["session_id"], found["owed"]):
        from relay.agents import hook_text

        say(hook_text.reminder(owed, stopping=True, more=found.get("more_owed", 0)))


def _keep(place: Place, window: Window, say: Say) -> bool:
    """Keep it from stopping, once for each question that it owes."""
    found = _check_in(place, window, "away")
    owed = memory.not_yet_kept_for(place.home, window["session_id"], found["owed"])
    if not owed:
        return False
    from relay.agents import hook_text

    # Saved first: some agents let a hook keep them for ever.
    memory.note_kept(place.home, window["session_id"], owed)
    with place.changing() as window:
        unseen = [each for each in found["entries"] if each["entry_id"] not in window["shown"]]
        reminder = hook_text.reminder(owed, stopping=True, more=found.get("more_owed", 0))
        entries = _tell(say, found, unseen, [], [reminder])
        _note_shown(window, entries)
    place.note_activity()
    _check_in(place, window, "working")
    return True
