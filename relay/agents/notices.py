"""What a window's listener has found out by itself, for a hook to say once. The relay knows none of it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from relay.agents import state_files
from relay.agents.peer_text import size
from relay.agents.windows import Place

_MOST_BYTES = 2000
_MOST_REMEMBERED = 2000


def _waiting(place: Place) -> dict[str, str]:
    return state_files.read(place.notices_file) or {}


def _said(place: Place) -> list[str]:
    return state_files.read(place.noticed_file) or []


def _save(place: Place, waiting: dict[str, str]) -> None:
    """The file is there only while something waits, so a quiet hook need not open it."""
    if waiting:
        state_files.write(place.notices_file, waiting)
    else:
        place.notices_file.unlink(missing_ok=True)


def add(place: Place, key: str, text: str) -> None:
    """Unless the window has had one with this key. Members' words in `text` must be `peer_text.literal`."""
    with state_files.locked(place.home):
        if (waiting := _waiting(place)).get(key) != text and key not in _said(place):
            _save(place, waiting | {key: text})


def withdraw(place: Place, keys: Collection[str]) -> None:
    """They no longer hold. Each can be added again."""
    with state_files.locked(place.home):
        _save(place, {key: text for key, text in _waiting(place).items() if key not in keys})
        state_files.write(place.noticed_file, [key for key in _said(place) if key not in keys])


@contextmanager
def saying(place: Place, room: int) -> Iterator[list[str]]:
    """The next few that fit in `room` bytes, which count as said unless the block fails. Hold the lock."""
    waiting, taken = _waiting(place), dict[str, str]()
    for key, text in waiting.items():
        if size("\n".join([*taken.values(), text])) > (min(room, _MOST_BYTES) if taken else room):
            break
        taken[key] = text
    yield list(taken.values())
    if taken:
        state_files.write(place.noticed_file, [*_said(place), *taken][-_MOST_REMEMBERED:])
        _save(place, {key: text for key, text in waiting.items() if key not in taken})
