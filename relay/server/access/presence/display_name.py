"""The name by which every client shows a session. No I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any


def full_name(machine_name: str, title: str, separator: str = "/") -> str:
    return f"{machine_name}{separator}{title}"


def told_apart(name: str, session_id: str) -> str:
    return f"{name} ({session_id[:8]})"


def of_sessions(sessions: Sequence[Mapping[str, Any]], separator: str = "/") -> dict[str, str]:
    """By session, for those that are shown together. Only namesakes need any of their ids."""
    names = {
        each["session_id"]: full_name(each["machine_name"], each["title"], separator) for each in sessions
    }
    count = Counter(names.values())
    return {key: told_apart(name, key) if count[name] > 1 else name for key, name in names.items()}


def added_to(sessions: Sequence[Mapping[str, Any]]) -> list[Any]:
    names = of_sessions(sessions)
    return [{**each, "display_name": names[each["session_id"]]} for each in sessions]


def of_author(entry: Mapping[str, Any]) -> str:
    machine_name = entry.get("author_machine_name")
    return full_name(machine_name, entry["author_title"]) if machine_name else "the relay"
