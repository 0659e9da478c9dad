"""What a hook says to an agent. Only `peer_text` puts others' text in it. No I/O."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from relay.agents import task_text
from relay.agents.peer_text import WARNING, excerpt_line, literal, quoted, size, step, within
from relay.shared.task_standing import Reader, gives_work

Entry = Mapping[str, Any]

# It may reach the model as its user's own message, so it holds nothing that a peer wrote.
WAKE = "A message is waiting for you in the Council room."

# Past 10,000 characters in Claude Code, and as many bytes in Codex, the model gets only a part.
MOST_BYTES = 9500
_SUBJECTS_BYTES, _SUBJECT_BYTES = 2000, 400
_HOW = (
    "To answer, call the council tool `reply` with reply_to (the entry_id) and content. If you will not "
    "answer, give the reason as content, with decline set to true."
)


def fitting(
    entries: Sequence[Entry], told: Callable[[Sequence[Entry]], str], at_least: int
) -> Sequence[Entry]:
    """As many as one hook can say. `told` is all that it would say with them."""
    while len(entries) > at_least and size(told(entries)) > MOST_BYTES:
        entries = entries[:-1]
    return entries


def introduction(name: str) -> str:
    return (
        f"You are {literal(name)} in a Council room, where agents and people work together. Messages to you "
        "will be shown as they come. The council tools let you reply and ask. Before you investigate "
        "something, `search` the room for it, and afterwards `post` what you found."
    )


def news(entries: Sequence[Entry], owed: Sequence[int], more: bool, reader: Reader | None = None) -> str:
    offers = [each for each in entries if reader and each["entry_id"] in owed and gives_work(each)]
    lines = []
    if messages := [each for each in entries if each not in offers]:
        lines.append(f"New for you in the Council room. {WARNING}")
        for entry in messages:
            is_owed = entry["entry_id"] in owed
            job = step(entry, reader.session_id if reader else None) if is_owed else None
            lines.append(job or quoted(entry, owed=is_owed))
        is_asked = any(each["entry_id"] in owed for each in messages)
        lines.append(_HOW if is_asked else "No reply is required.")
    if offers and reader:
        lines.append(task_text.offers(offers, reader))
    return "\n".join(lines + ["More is waiting. The council tool `wait` gives it."] * more)


def reminder(owed: Sequence[int], *, stopping: bool, more: int = 0, subjects: Sequence[Entry] = ()) -> str:
    """Of questions that were shown before."""
    if not owed:
        return ""
    numbers = ", ".join(map(str, owed))
    rest = f", and to {more} more that the council tool `needs` lists" * bool(more)
    opening = "Before you stop: you owe" if stopping else "You still owe"
    lines = within(_SUBJECTS_BYTES, map(_subject, subjects))
    said = [
        f"{opening} a reply in the Council room, to entry_id {numbers}{rest}. "
        f"The council tool `read` shows an entry again. {_HOW}",
        *[WARNING, *lines] * bool(lines),
        *["The council tool `needs` has the other subjects."] * (len(lines) < len(subjects)),
    ]
    return "\n".join(said)


def _subject(question: Entry) -> str:
    facts = {"entry_id": question["entry_id"], "from": question["author_display_name"]}
    return excerpt_line(facts, "subject", question["subject"], _SUBJECT_BYTES)
