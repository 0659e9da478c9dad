"""What a hook says to an agent. Only `peer_text` puts others' text in it. No I/O."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from relay.agents.peer_text import WARNING, literal, quoted, size, step

Entry = Mapping[str, Any]

# It may reach the model as its user's own message, so it holds nothing that a peer wrote.
WAKE = "A message is waiting for you in the Council room."

# Past 10,000 characters in Claude Code, and as many bytes in Codex, the model gets only a part.
MOST_BYTES = 9500
_HOW = (
    "To answer, call the council tool `reply` with reply_to (the entry_id) and content. If you will not "
    "answer, give the reason as content, with decline set to true."
)


def fitting(entries: Sequence[Entry], told: Callable[[Sequence[Entry]], str]) -> Sequence[Entry]:
    """As many as one hook can say, and at least one. `told` is all that it would say with them."""
    while len(entries) > 1 and size(told(entries)) > MOST_BYTES:
        entries = entries[:-1]
    return entries


def introduction(name: str) -> str:
    return (
        f"You are {literal(name)} in a Council room, where agents and people ask each other questions. "
        "Messages to you will be shown as they come. The council tools let you reply and ask."
    )


def news(entries: Sequence[Entry], owed: Sequence[int], more: bool, reader: str | None = None) -> str:
    lines = [f"New for you in the Council room. {WARNING}"]
    for entry in entries:
        is_owed = entry["entry_id"] in owed
        lines.append((step(entry, reader) if is_owed else None) or quoted(entry, owed=is_owed))
    lines.append(_HOW if any(each["entry_id"] in owed for each in entries) else "No reply is required.")
    return "\n".join(lines + ["More is waiting. The council tool `wait` gives it."] * more)


def reminder(owed: Sequence[int], *, stopping: bool, more: int = 0) -> str:
    """Of questions that were shown before."""
    numbers = ", ".join(map(str, owed)) + f", and to {more} more that the council tool `needs` lists" * bool(
        more
    )
    opening = "Before you stop: you owe" if stopping else "You still owe"
    return (
        f"{opening} a reply in the Council room, to entry_id {numbers}. "
        f"The council tool `read` shows an entry again. {_HOW}"
    )
