"""What this machine remembers in RELAY_HOME: identities, rooms, names and keys."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from relay.client.errors import HomeError
from relay.shared.keys import PREFIX
from relay.shared.names import name_key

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
    """A room that this machine is in."""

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
class SavedKey:
    """What acts as one participant, in place of the credential."""

    secret: str = field(repr=False)
    key_id: str = ""
    # The machine whose participant it acts as.
    machine_id: str = ""
    moderator: bool = False
    # The hash of the device link that it came by.
    link: str = ""
    # It came in RELAY_KEY, so it is not this machine's to replace or revoke.
    is_given: bool = False

    @property
    def bearer(self) -> str:
        return PREFIX + self.secret


@dataclass(slots=True)
class State:
    """All of `state.json`."""

    identities: dict[str, Identity] = field(default_factory=dict)
    rooms: list[SavedRoom] = field(default_factory=list)
    # In the order of joining, so the last is the default.
    names: list[SavedName] = field(default_factory=list)
    # The room's id for each folder that was given one with `--here`.
    folders: dict[str, str] = field(default_factory=dict)
    # By session, for each name that is here by a key and not as this machine's, as on a person's device.
    held_keys: dict[str, SavedKey] = field(default_factory=dict)
    # By session, and after a space by purpose: what is given to agents in place of the credential.
    agent_keys: dict[str, SavedKey] = field(default_factory=dict)
    # The secrets of requests for a key whose answer has not come.
    unmade_keys: dict[str, SavedKey] = field(default_factory=dict)
    # As a name's `unconfirmed`, by session, for those that are not saved here.
    unconfirmed: dict[str, dict[str, Any]] = field(default_factory=dict)

    def credential_of(self, saved: SavedName) -> str:
        held = self.held_keys.get(saved.session_id)
        return held.bearer if held else self.identities[saved.origin].credential

    def add_name(self, room: SavedRoom, session_id: str, name: str, *, default: bool) -> SavedName:
        """One that the relay has just accepted."""
        saved = self.name_in(room, name) or SavedName(room.origin, room.room_id, "", name)
        if saved.session_id != session_id:
            self.forget_keys(saved.session_id)
        saved.session_id, saved.renewed_at = session_id, time.time()
        if default:
            self.names = [*(each for each in self.names if each.session_id != session_id), saved]
            self.rooms.sort(key=saved.is_in)
        elif saved not in self.names:
            self.names.insert(0, saved)
        return saved

    def hold(
        self, room: SavedRoom, session_id: str, name: str, key: SavedKey, *, default: bool
    ) -> tuple[SavedName, SavedKey | None]:
        """Save a name that is here by a key. Also gives the key, old or new, that is then not needed."""
        known = next((each for each in self.names if each.session_id == session_id), None)
        if known and session_id not in self.held_keys:
            own_room = next(filter(known.is_in, self.rooms))
            return self.add_name(own_room, session_id, name, default=default), key
        old = self.held_keys.get(session_id)
        if known:
            self.forget(known)
        if all((each.origin, each.room_id) != (room.origin, room.room_id) for each in self.rooms):
            self.rooms.insert(0, room)
        saved = self.add_name(room, session_id, name, default=default)
        self.held_keys[session_id] = key
        return saved, old

    def forget(self, saved: SavedName) -> None:
        """The room goes too, if this computer was in it only by this name's key."""
        self.names = [each for each in self.names if each.session_id != saved.session_id]
        identity = self.identities.get(saved.origin)
        joined = [*identity.invited_to.values(), *identity.room_ids_by_name.values()] if identity else []
        if saved.session_id in self.held_keys and saved.room_id not in joined:
            self.rooms = [each for each in self.rooms if not saved.is_in(each) or self.names_in(each)]
        self.forget_keys(saved.session_id)

    def forget_keys(self, session_id: str) -> None:
        for keys in (self.held_keys, self.agent_keys, self.unmade_keys):
            for slot in [each for each in keys if each.partition(" ")[0] == session_id]:
                del keys[slot]

    def name_in(self, room: SavedRoom, name: str) -> SavedName | None:
        same = (each for each in self.names if each.is_in(room) and name_key(each.name) == name_key(name))
        return next(same, None)

    def unconfirmed_of(self, session_id: str) -> dict[str, Any]:
        self.unconfirmed = {each: records for each, records in self.unconfirmed.items() if records}
        saved = next((each for each in self.names if each.session_id == session_id), None)
        return saved.unconfirmed if saved else self.unconfirmed.setdefault(session_id, {})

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
                _keys(saved.get("held_keys", {})),
                _keys(saved.get("agent_keys", {})),
                _keys(saved.get("unmade_keys", {})),
                saved.get("unconfirmed", {}),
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
        from relay.client.file_lock import FileLock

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


def _keys(saved: Any) -> dict[str, SavedKey]:
    return {slot: SavedKey(**each) for slot, each in saved.items()}


def _default_folder() -> Path:
    import platformdirs

    with suppress(RuntimeError):
        if (folder := platformdirs.user_config_path("council-relay")).is_absolute():
            return folder
    # A container's user may have no home, and with a key needs none. Nothing can be written here.
    return Path(os.devnull, "council-relay")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
