"""Saying each thing to a window once, and within what one hook can say."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from relay.agents import hook_text, memory, notices, pin_text, setups, task_text, window_names
from relay.agents.adapters import Say
from relay.agents.peer_text import size
from relay.agents.windows import Place, Window, unseen
from relay.client.errors import RelayError

_MOST_AT_ONCE = 5
_MOST_REMEMBERED = 200


def is_due(place: Place, window: Window, news: Any) -> bool:
    return bool(unseen(window, news) or _new_pins(window, news)) or place.notices_file.exists()


def _new_pins(window: Window, found: Any) -> list[Any]:
    return [each for each in found.get("pins", ()) if each["pin_id"] > window.get("pinned", 0)]


def _tell(place: Place, window: Window, say: Say, found: Any, before: str, after: str = "") -> None:
    """Show the entries that there is room for. The others stay unread, for the next hook."""
    new = unseen(window, found)
    reader = setups.task_reader(place.home, window) if new else None

    def told(entries: Sequence[Any]) -> str:
        more = bool(new) and (found["has_more"] or len(entries) < len(new))
        return _joined(before, hook_text.news(entries, found["owed"], more, reader), after)

    entries = hook_text.fitting(new[:_MOST_AT_ONCE], told, at_least=0 if before or after else 1)
    text = told(entries)
    with notices.saying(place, hook_text.MOST_BYTES - size(text)) as noticed:
        if text or noticed:
            say(_joined(text, *noticed))
    ids = [each["entry_id"] for each in entries]
    window["shown"] = [*window["shown"], *ids][-_MOST_REMEMBERED:]
    window["unsent"] += ids


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def deliver(place: Place, found: Any, say: Say) -> bool:
    """Show each new thing once, also when the hooks of parallel tool calls race. True if a ping was new."""
    with place.changing() as window:
        new = [each["entry_id"] for each in unseen(window, found)]
        if window["introduced"] or "tasks" not in found:
            own = window["session_id"]
            opening, pins = (
                "",
                [each for each in _new_pins(window, found) if each["pinned_by_session_id"] != own],
            )
        else:
            older = [each for each in found["owed"] if each not in new]
            held = [each for each in found["tasks"] if each["entry_id"] not in new]
            reminder = _reminder(place, window, found, older, held, stopping=False)
            opening, pins = _joined(hook_text.introduction(window["name"]), reminder), found.get("pins", [])
        pinned = pin_text.pins(pins, "The council tool `members` lists them.")
        _tell(place, window, say, found, _joined(opening, pinned))
        window["introduced"] |= bool(opening)
        window["pinned"] = max([window.get("pinned", 0), *(each["pin_id"] for each in found.get("pins", ()))])
    return bool(new)


def _reminder(
    place: Place, window: Window, found: Any, owed: Sequence[int], tasks: Sequence[Any], *, stopping: bool
) -> str:
    """An offer of work is owed as a question is, but is told of as its task."""
    offers = {each["entry_id"]: each["task_id"] for each in found["subjects"] if "task_id" in each}
    offered = {offers[each] for each in owed if each in offers}
    tasks = [each for each in found["tasks"] if each in tasks or (stopping and each["task_id"] in offered)]
    questions = [each for each in owed if each not in offers]
    # One that is yet to be shown needs no subject.
    whole = [each["entry_id"] for each in unseen(window, found)]
    subjects = [each for each in found["subjects"] if each["entry_id"] in {*questions} - {*whole}]
    return _joined(
        hook_text.reminder(questions, stopping=stopping, more=found.get("more_owed", 0), subjects=subjects),
        task_text.reminder(tasks, setups.task_reader(place.home, window), stopping=stopping),
    )


def _unreported(place: Place, window: Window, found: Any) -> tuple[list[int], str]:
    """The entries that it has not been kept for, and the reminder of them.

    A task is known by its latest change, so one that is returned or taken up again counts anew.
    """
    working = {each["entry_id"]: each for each in found["tasks"] if each["state"] == "working"}
    due = memory.not_yet_kept_for(place.home, window["session_id"], sorted({*found["owed"], *working}))
    owed, tasks = [each for each in due if each in found["owed"]], [working[n] for n in due if n in working]
    return due, _reminder(place, window, found, owed, tasks, stopping=True)


def foretell(place: Place, window: Window, say: Say) -> None:
    """Say what a stop would be held up for, and spend nothing."""
    _, reminder = _unreported(place, window, window_names.check_in(place, window, "working", recap=True))
    if reminder:
        say(reminder)


def keep(place: Place, window: Window, say: Say) -> bool:
    """Keep it from stopping, once for each question that it owes and each task that it is working on."""
    found = window_names.check_in(place, window, "away", recap=True)
    due, reminder = _unreported(place, window, found)
    if not reminder:
        return False
    # Saved first: some agents let a hook keep them for ever.
    memory.note_kept(place.home, window["session_id"], due)
    with place.changing() as window:
        _tell(place, window, say, found, "", reminder)
    place.note_activity()
    # It goes on working, whether or not the relay can be told.
    with suppress(RelayError):
        window_names.check_in(place, window, "working")
    return True
