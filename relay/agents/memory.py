"""What outlasts a window: which questions and tasks have kept a name from stopping, and when it was woken."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from relay.agents import hourly_budget, state_files

_MOST_KEPT = 500


def _load(home: Path) -> Any:
    return state_files.read(state_files.folder(home) / "memory.json") or {"kept": {}, "woken": {}}


@contextmanager
def _changing(home: Path) -> Iterator[Any]:
    with state_files.locked(home):
        yield (memory := _load(home))
        state_files.write(state_files.folder(home) / "memory.json", memory)


def not_yet_kept_for(home: Path, session_id: str, owed: Sequence[int]) -> list[int]:
    kept = _load(home)["kept"].get(session_id, ())
    return [each for each in owed if each not in kept]


def note_kept(home: Path, session_id: str, owed: Sequence[int]) -> None:
    with _changing(home) as memory:
        memory["kept"][session_id] = [*memory["kept"].get(session_id, ()), *owed][-_MOST_KEPT:]


def forget(home: Path, session_id: str) -> None:
    with _changing(home) as memory:
        memory["kept"].pop(session_id, None)


def may_wake(home: Path, name: str, per_hour: int) -> bool:
    saved = _load(home)["woken"].get(name, [])
    allowed = hourly_budget.has_room(spent := [*saved], per_hour)
    if spent != saved:  # Only then is the lock worth taking.
        with _changing(home) as memory:
            hourly_budget.has_room(memory["woken"].get(name, []), per_hour)
    return allowed


def spend_wake(home: Path, name: str, per_hour: int) -> bool:
    with _changing(home) as memory:
        return hourly_budget.spend(memory["woken"].setdefault(name, []), per_hour)
