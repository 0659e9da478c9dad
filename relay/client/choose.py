"""Which of this machine's rooms and names a caller means."""

from pathlib import Path
from typing import NamedTuple

from relay.client import folders
from relay.client.errors import HomeError
from relay.client.home import Home, SavedName, SavedRoom, State
from relay.shared.names import name_key


class Choice(NamedTuple):
    saved: SavedName
    # Why the caller may have meant another room. Its first write says this.
    doubt: str | None


def rooms_called(state: State, typed: str) -> list[SavedRoom]:
    key = name_key(typed)
    by_id = [room for room in state.rooms if room.room_id == key]
    return by_id or [room for room in state.rooms if name_key(room.name) == key]


def choose_room(state: State, typed: str) -> SavedRoom:
    return _last_joined(state, _addresses_of(state, typed))


def _addresses_of(state: State, typed: str) -> list[SavedRoom]:
    """One room, which is saved once for each address by which it was joined."""
    _check_is_in_a_room(state)
    found = rooms_called(state, typed)
    if len({room.room_id for room in found}) == 1:
        return found
    listed = ", ".join(f"{room.name} ({room.room_id})" for room in found or state.rooms)
    if found:
        raise HomeError(f'"{typed}" could be {listed}. Give the id.')
    raise HomeError(f'You are in no room called "{typed}". Choose from {listed}.')


def room_meant(home: Home, state: State, typed: str | None) -> SavedRoom:
    """The one that was named, or else the folder's, or else the last joined."""
    if typed is not None:
        return choose_room(state, typed)
    return _last_joined(state, rooms_here(home, state) or state.rooms)


def choose(state: State, room: str, name: str | None) -> tuple[SavedRoom, SavedName]:
    saved = _fitting(state, _addresses_of(state, room), name)[-1]
    return next(filter(saved.is_in, state.rooms)), saved


def room_to_enter(state: State, typed: str, name: str) -> SavedRoom:
    """By the address that has this name, or else one by which the machine itself joined."""
    found = _addresses_of(state, typed)
    holding = [room for room in found if state.name_in(room, name)]
    return _last_joined(
        state, holding or [room for room in found if room.origin in state.identities] or found
    )


def name_meant(home: Home, state: State, room: str | None, name: str | None) -> Choice:
    """Of the names that fit, the one that joined last. The folder's room comes first, if it has that name."""
    if room is not None:
        return Choice(choose(state, room, name)[1], None)
    own = rooms_here(home, state)
    fitting = _fitting(state, own if own and name is None else state.rooms, name)
    inside = [each for each in fitting if any(map(each.is_in, own))]
    fitting = inside or fitting
    chosen = next(filter(fitting[-1].is_in, state.rooms))
    if own and not inside:
        return Choice(fitting[-1], f"This goes to {chosen.name}, as {own[-1].name} has no {name} of yours.")
    if all(each.room_id == chosen.room_id for each in fitting):
        return Choice(fitting[-1], None)
    advice = "Choose with --room, or give this folder a room with `relay join ROOM --as NAME --here`."
    return Choice(fitting[-1], f"This goes to {chosen.name}, the room that you joined last. {advice}")


def rooms_here(home: Home, state: State) -> list[SavedRoom]:
    """The rooms of the working folder. If this machine has left them, no other takes their place."""
    _check_is_in_a_room(state)
    if not (found := belonging(home, state)):
        return []
    if rooms := [each for each in state.rooms if each.room_id in found.room_ids]:
        return rooms
    raise HomeError(
        f"{found.folder} belongs to a room that this machine has left. Give --room, "
        "or run `relay join ROOM --as NAME --here` there."
    )


def belonging(home: Home, state: State) -> folders.Belonging | None:
    try:
        return folders.here(home.folder, state.folders)
    except OSError as error:
        raise HomeError(f"Cannot tell this folder's room: {error.strerror}. Give --room.") from None
    except (ValueError, KeyError, TypeError):
        file = folders.setups_file(home.folder)
        raise HomeError(f"{file} is damaged. Give --room, or delete it and connect again.") from None


def set_folder(home: Home, room_id: str | None) -> Path:
    """Give the working folder a room, or take back the one that it was given."""
    with home.changing() as state:
        folder = Path.cwd()
        state.folders.pop(str(folder), None)
        if room_id:
            state.folders[str(folder)] = room_id
    return folder


def _check_is_in_a_room(state: State) -> None:
    if not state.rooms:
        raise HomeError("You are in no room. Run `relay join LINK --as NAME` or `relay new ROOM --as NAME`.")


def _last_joined(state: State, rooms: list[SavedRoom]) -> SavedRoom:
    return ([room for room in rooms if state.names_in(room)] or rooms)[-1]


def _fitting(state: State, rooms: list[SavedRoom], name: str | None) -> list[SavedName]:
    held = [(each, saved) for saved in state.names for each in rooms if saved in state.names_in(each)]
    if not held:
        last = _last_joined(state, rooms)
        raise HomeError(f"You have no name in {last.name}. Run `relay join {last.room_id} --as NAME`.")
    fitting = [saved for _, saved in held if name is None or name_key(saved.name) == name_key(name)]
    if not fitting:
        listed = ", ".join(f"{saved.name} in {each.name}" for each, saved in held)
        raise HomeError(f'You have not joined as "{name}". You are {listed}.')
    return fitting
