"""What this machine remembers in RELAY_HOME: identities, rooms, names and read positions."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from relay.errors import CommandError

FORMAT = 1


@dataclass(slots=True)
class Identity:
    """This machine on one relay, with the ids that make `new` and `join` safe to repeat."""

    machine_id: str
    credential: str = field(repr=False)
    admitted: bool = False
    room_ids_by_name: dict[str, str] = field(default_factory=dict)
    # Both are keyed by the hash of an invitation's token.
    join_requests: dict[str, str] = field(default_factory=dict)
    invited_to: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class SavedRoom:
    origin: str
    room_id: str
    name: str


@dataclass(slots=True)
class SavedName:
    """A standing participant. It has read all up to `position`, and the later entries in `seen`."""

    origin: str
    room_id: str
    session_id: str
    name: str
    position: int
    seen: list[int] = field(default_factory=list)
    # Zero until the relay has accepted the name.
    renewed_at: float = 0
    # Each request whose answer has not come, with its key and time, by the hash of what was typed.
    unconfirmed: dict[str, Any] = field(default_factory=dict)

    def is_in(self, room: SavedRoom) -> bool:
        return (self.origin, self.room_id) == (room.origin, room.room_id)


@dataclass(slots=True)
class State:
    identities: dict[str, Identity] = field(default_factory=dict)
    rooms: list[SavedRoom] = field(default_factory=list)
    # In the order of joining, so the last is the default.
    names: list[SavedName] = field(default_factory=list)

    def names_in(self, room: SavedRoom) -> list[SavedName]:
        return [each for each in self.names if each.is_in(room) and each.renewed_at]

    def name(self, session_id: str) -> SavedName:
        for each in self.names:
            if each.session_id == session_id:
                return each
        raise CommandError("This name has left the room. See `relay status`.")


def folder() -> Path:
    if given := os.environ.get("RELAY_HOME", "").strip():
        try:
            return Path(given).expanduser()
        except RuntimeError:
            raise CommandError("RELAY_HOME starts with ~ and an unknown user; give the full path.") from None
    import platformdirs

    return platformdirs.user_config_path("council-relay")


def load() -> State:
    file = folder() / "state.json"
    try:
        return _parse(json.loads(file.read_bytes()), file)
    except FileNotFoundError:
        return State()
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}. Check RELAY_HOME.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CommandError(f"{file} is damaged. Restore it, or move it away and join again.") from None


def _parse(saved: Any, file: Path) -> State:
    if saved["format"] != FORMAT:
        raise CommandError(f"{file} was written by another version of relay. Upgrade this one.")
    return State(
        {origin: Identity(**each) for origin, each in saved["identities"].items()},
        [SavedRoom(**each) for each in saved["rooms"]],
        [SavedName(**each) for each in saved["names"]],
    )


@contextmanager
def changing() -> Iterator[State]:
    """The latest state, saved afterwards. Other commands wait for the lock, so call no relay inside."""
    home = folder()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(home / "state.lock", "a", opener=_private) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            state = load()
            yield state
            with open(home / "state.draft", "w", encoding="ascii", opener=_private) as draft:
                json.dump({"format": FORMAT} | asdict(state), draft, indent=1)
                draft.flush()
                os.fsync(draft.fileno())
            (home / "state.draft").replace(home / "state.json")
    except OSError as error:
        raise CommandError(
            f"Cannot write in {home}: {error.strerror}. Set RELAY_HOME to a folder of your own."
        ) from None


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
