"""What this machine remembers in RELAY_HOME: identities, rooms and names."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from relay.client.errors import HomeError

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
    """A standing participant."""

    origin: str
    room_id: str
    session_id: str
    name: str
    # What it had read when that was kept here, until the relay has it: all up to `position`, and `seen`.
    position: int = 0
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
    # The room's id for each folder that was given one with `--here`.
    folders: dict[str, str] = field(default_factory=dict)

    def names_in(self, room: SavedRoom) -> list[SavedName]:
        return [each for each in self.names if each.is_in(room) and each.renewed_at]

    def name(self, session_id: str) -> SavedName:
        for each in self.names:
            if each.session_id == session_id:
                return each
        raise HomeError("This name has left the room. See `relay status`.")


class Home:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        given = os.environ.get("RELAY_HOME", "").strip() if folder is None else folder
        try:
            self.folder = Path(given).expanduser() if given else _default_folder()
        except RuntimeError:
            raise HomeError("RELAY_HOME starts with ~ and an unknown user; give the full path.") from None
        self._file = self.folder / "state.json"

    def load(self) -> State:
        try:
            saved = json.loads(self._file.read_bytes())
            if saved["format"] != FORMAT:
                raise HomeError(f"{self._file} was written by another version of relay. Upgrade this one.")
            return State(
                {origin: Identity(**each) for origin, each in saved["identities"].items()},
                [SavedRoom(**each) for each in saved["rooms"]],
                [SavedName(**each) for each in saved["names"]],
                saved.get("folders", {}),
            )
        except FileNotFoundError:
            return State()
        except OSError as error:
            raise HomeError(f"Cannot read {self._file}: {error.strerror}. Check RELAY_HOME.") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise HomeError(f"{self._file} is damaged. Restore it, or move it away and join again.") from None

    @contextmanager
    def changing(self) -> Iterator[State]:
        """The latest state, saved afterwards. Other commands wait for the lock, so call no relay inside."""
        from filelock import FileLock

        draft = self.folder / "state.draft"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "state.lock", mode=0o600):
                state = self.load()
                yield state
                with open(draft, "w", encoding="ascii", opener=_private) as file:
                    json.dump({"format": FORMAT} | asdict(state), file, indent=1)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(self._file)
        except OSError as error:
            raise HomeError(f"Cannot write in {self.folder}: {error.strerror}.") from None

    def check_writable(self) -> None:
        """Call it before changing anything on the relay that must be remembered here."""
        self.load()
        try:
            with self.changing():
                pass
        except HomeError as error:
            advice = "Run it where RELAY_HOME can be written, such as outside a sandbox."
            raise HomeError(f"{error} This must be saved, so nothing was changed. {advice}") from None

    @contextmanager
    def if_writable(self) -> Iterator[None]:
        """Around a change that only saves work later. A sandbox or a full disk must not stop a message."""
        with suppress(HomeError):
            yield


def _default_folder() -> Path:
    import platformdirs

    return platformdirs.user_config_path("council-relay")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
