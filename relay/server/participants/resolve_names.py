"""Which sessions typed names mean. Values in, values out, no I/O."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from relay.server.access.presence import display_name
from relay.server.platform.shapes import ID_PATTERN
from relay.shared.errors import MESSAGE_CHARACTERS, Code, Refusal
from relay.shared.names import EVERYONE, PEOPLE, name_key

# Shorter than any secret, so a name that is repeated in an error cannot be one.
_LONGEST_QUOTED = 40


class Candidate(NamedTuple):
    session_id: str
    title: str
    machine_name: str
    machine_id: str = ""
    person: bool = False
    # One that has lapsed answers only to its id.
    live: bool = True
    idle: bool = False

    @property
    def full_name(self) -> str:
        return display_name.full_name(self.machine_name, self.title)


class Directory:
    """The names in a room, as `own_session_id` may use them. Without one, its own name counts too."""

    def __init__(self, candidates: Iterable[Candidate], own_session_id: str | None = None) -> None:
        self._own = own_session_id
        self._by_id = {each.session_id: each for each in candidates}
        self._live = [each for each in self._by_id.values() if each.live]
        self._others = [each for each in self._live if each.session_id != own_session_id]
        self._by_name: dict[str, list[Candidate]] = defaultdict(list)
        for each in self._live:
            names = (each.title, each.full_name, display_name.told_apart(each.full_name, each.session_id))
            for key in set(map(name_key, names)) - {""}:
                self._by_name[key].append(each)

    def resolve(self, typed: Sequence[str]) -> list[str] | Literal["all"]:
        """Each of `typed` is a title, `machine/title`, a session id, `@human` or `all`."""
        named: list[str] = []
        for name in typed:
            if name_key(name) == PEOPLE:
                named += sorted(self._people())
            elif name_key(name) != EVERYONE:
                named.append(self.one(name).session_id)
        return "all" if EVERYONE in map(name_key, typed) else list(dict.fromkeys(named))

    def members(self, typed: Sequence[str]) -> list[str]:
        """For a round, `all` means those whom it would ping in a post."""
        named = self.resolve(typed)
        return sorted(each.session_id for each in self._others if not each.idle) if named == "all" else named

    def one(self, typed: str) -> Candidate:
        key = name_key(typed)
        # An id comes first, so that no title can stand in for another session's id.
        by_id = self._by_id.get(key.removeprefix("vis_session_id#"))
        found = [by_id] if by_id else self._by_name.get(key, [])
        others = [each for each in found if each.session_id != self._own]
        if len(others) == 1:
            return others[0]
        if others:
            choices = [f"{each.full_name} ({each.session_id})" for each in others]
            raise _refusal(f"{_quoted(typed)} could be ", choices, ". Give machine/name or the id.")
        if key in (EVERYONE, PEOPLE):
            raise Refusal(Code.INVALID_RECIPIENT, "Name one session, not a group.")
        problem = f"{_quoted(typed)} is you." if found else f"Nobody here is called {_quoted(typed)}."
        # A client that offers a list sends ids, which its user never saw.
        if re.fullmatch(ID_PATTERN, key):
            problem = "You chose yourself." if found else "Somebody whom you chose is not in the room now."
        if not self._others:
            raise Refusal(Code.INVALID_RECIPIENT, f"{problem} Nobody else is in the room.")
        nearest = sorted(self._others, key=lambda each: (-_likeness(key, each.title), each.full_name))
        ending = ", or all." if self._own else "."
        raise _refusal(f"{problem} Choose from ", [each.full_name for each in nearest], ending)

    def machine(self, typed: str, names: Mapping[str, str]) -> str:
        """A member's id, from its own id or name, or from one of its sessions. `names` has each member's."""
        key = name_key(typed)
        if key in names:
            return key
        machines = {each for each, name in names.items() if name_key(name) == key}
        if not machines:
            return self.one(typed).machine_id
        first, *others = sorted(machines | {each.machine_id for each in self._by_name.get(key, ())})
        if others:
            raise _refusal(
                f"{_quoted(typed)} could be on ", [first, *others], ". Give machine/name or the id."
            )
        return first

    def _people(self) -> list[str]:
        if people := [each.session_id for each in self._others if each.person]:
            return people
        alone = any(each.person for each in self._live)
        problem = "you are the only person here" if alone else "nobody here is marked as a person"
        advice = "Give a name, or have a moderator mark a person."
        raise Refusal(Code.INVALID_RECIPIENT, f"{PEOPLE} means nobody: {problem}. {advice}")


def _likeness(key: str, title: str) -> float:
    return SequenceMatcher(None, key[:_LONGEST_QUOTED], name_key(title)[:_LONGEST_QUOTED]).quick_ratio()


def _quoted(typed: str) -> str:
    return f'"{typed}"' if len(typed) <= _LONGEST_QUOTED and typed.isprintable() else "that"


def _refusal(opening: str, choices: Sequence[str], ending: str) -> Refusal:
    """With as many of the choices as an error has room for."""
    message = f"{opening}{len(choices)} in the room{ending}"
    for count in range(1, len(choices) + 1):
        rest = f" and {len(choices) - count} more" if count < len(choices) else ""
        longer = opening + ", ".join(choices[:count]) + rest + ending
        if len(longer) > MESSAGE_CHARACTERS:
            break
        message = longer
    return Refusal(Code.INVALID_RECIPIENT, message[0].upper() + message[1:])
