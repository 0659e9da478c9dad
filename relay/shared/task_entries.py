"""The entries that give someone a task, as our own clients show them."""

from collections.abc import Mapping
from typing import Any

_GIVING = ("task.added", "task.offered", "task.returned")


def gives_work(entry: Mapping[str, Any]) -> bool:
    """Its task's id is its `thread_id`."""
    return entry.get("event", {}).get("type") in _GIVING


def without_directions(entry: Mapping[str, Any]) -> str:
    """An offer tells a gateway which words to answer with. Other clients have commands or tools."""
    content: str = entry["content"]
    for part in reversed(entry["event"].get("parts", ()) if gives_work(entry) else ()):
        if part["role"] == "directions":
            content = content[: part["start"]].rstrip() + content[part["end"] :]
    return content
