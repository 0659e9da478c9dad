"""Which session a typed name means. The command line and MCP share this rule."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from relay.errors import CommandError

EVERYONE = "all"

_MOST_LISTED = 40


def name_key(name: str) -> str:
    """Names that differ only in case, spacing, width or unseen characters are one name."""
    seen = (each for each in unicodedata.normalize("NFKC", name) if unicodedata.category(each) != "Cf")
    return " ".join("".join(seen).casefold().split())


def resolve(
    typed: Sequence[str], sessions: Sequence[Mapping[str, Any]], own_session_id: str
) -> list[str] | Literal["all"]:
    """The session ids of `typed`: each a title, `machine/title`, a session id or `all`."""
    named = [_one(name, sessions, own_session_id) for name in typed if name_key(name) != EVERYONE]
    return "all" if len(named) < len(typed) else list(dict.fromkeys(named))


def _one(typed: str, sessions: Sequence[Mapping[str, Any]], own_session_id: str) -> str:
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
    choice = f"Choose from {_listed(present)}, or all." if present else "Nobody else is in the room."
    raise CommandError(f"{problem} {choice}")


def _keys(session: Mapping[str, Any]) -> tuple[str, str]:
    return name_key(session["title"]), name_key(_full_name(session))


def _full_name(session: Mapping[str, Any]) -> str:
    return f"{session['machine_name']}/{session['title']}"


def _listed(sessions: Sequence[Mapping[str, Any]]) -> str:
    names = [f"{_full_name(each)} ({each['session_id']})" for each in sessions[:_MOST_LISTED]]
    rest = len(sessions) - len(names)
    return ", ".join(names) + (f" and {rest} more" if rest else "")
