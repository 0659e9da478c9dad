"""Which session a typed name means. The command line and MCP share this rule."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from relay.errors import CommandError

EVERYONE = "all"
PEOPLE = "@human"

_MOST_LISTED = 40


def name_key(name: str) -> str:
    """Names that differ only in case, spacing, width or unseen characters are one name."""
    seen = (each for each in unicodedata.normalize("NFKC", name) if unicodedata.category(each) != "Cf")
    return " ".join("".join(seen).casefold().split())


def resolve(
    typed: Sequence[str], sessions: Sequence[Mapping[str, Any]], own_session_id: str
) -> list[str] | Literal["all"]:
    """The session ids of `typed`: each a title, `machine/title`, a session id, `@human` or `all`."""
    named: list[str] = []
    for name in typed:
        if name_key(name) == PEOPLE:
            named += _people(sessions, own_session_id)
        elif name_key(name) != EVERYONE:
            named.append(_one(name, sessions, own_session_id))
    return "all" if EVERYONE in map(name_key, typed) else list(dict.fromkeys(named))


def single(typed: str, sessions: Sequence[Mapping[str, Any]]) -> str:
    """The id of exactly one of `sessions`, which may be one's own."""
    return _one(typed, sessions, None)


def _people(sessions: Sequence[Mapping[str, Any]], own_session_id: str) -> list[str]:
    people = [each["session_id"] for each in sessions if each["person"]]
    if others := [each for each in people if each != own_session_id]:
        return others
    problem = "you are the only person here" if people else "nobody here is marked as a person"
    raise CommandError(f"{PEOPLE} means nobody: {problem}. Give a name, or have a moderator mark a person.")


def _one(typed: str, sessions: Sequence[Mapping[str, Any]], own_session_id: str | None) -> str:
    key = name_key(typed)
    # An id comes first, so that no title can stand in for another session's id.
    found = [each for each in sessions if each["session_id"] == key.removeprefix("vis_session_id#")]
    found = found or [each for each in sessions if key and key in _keys(each)]
    others = [each for each in found if each["session_id"] != own_session_id]
    if len(others) == 1:
        return str(others[0]["session_id"])
    if others:
        raise CommandError(f'"{typed}" could be {_listed(others)}. Give machine/name or the id.')
    problem = f'"{typed}" is you.' if found else f'Nobody here is called "{typed}".'
    present = [each for each in sessions if each["session_id"] != own_session_id]
    or_all = ", or all" if own_session_id else ""
    choice = f"Choose from {_listed(present)}{or_all}." if present else "Nobody else is in the room."
    raise CommandError(f"{problem} {choice}")


def machine(typed: str, names: Mapping[str, str], sessions: Sequence[Mapping[str, Any]]) -> str:
    """A member's id, from its own id or name, or from one of its sessions. `names` has each member's."""
    key = name_key(typed)
    if key in names:
        return key
    machines = [each for each, name in names.items() if name_key(name) == key]
    if not machines:
        session_id = single(typed, sessions)
        return str(next(each["machine_id"] for each in sessions if each["session_id"] == session_id))
    titled = (each["machine_id"] for each in sessions if name_key(each["title"]) == key)
    if len(candidates := sorted({*machines, *titled})) > 1:
        raise CommandError(f'"{typed}" could be on {", ".join(candidates)}. Give machine/name or the id.')
    return machines[0]


def _keys(session: Mapping[str, Any]) -> tuple[str, str]:
    return name_key(session["title"]), name_key(_full_name(session))


def _full_name(session: Mapping[str, Any]) -> str:
    return f"{session['machine_name']}/{session['title']}"


def _listed(sessions: Sequence[Mapping[str, Any]]) -> str:
    names = [f"{_full_name(each)} ({each['session_id']})" for each in sessions[:_MOST_LISTED]]
    rest = len(sessions) - len(names)
    return ", ".join(names) + (f" and {rest} more" if rest else "")
