"""What happened, kept beside the prose of each entry that the relay worded. Our own code reads only this.

An event holds no member's text. Its parts say where in the entry such text is, so a redaction reaches it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, cast

from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries.schemas import EntryEvent, TextPart, TextRole
from relay.server.messages.entries.text import quoted_title
from relay.server.platform.db.sql import Sql

# An expression for the event of `entry`, which `read` takes. Parts hold only for a text of the length that
# they were noted for, since the release before rewrites a quotation and leaves them as they are.
OF_ENTRY = """(
    SELECT json_build_array(facts, CASE
        WHEN entry.redacted_at IS NULL AND length = char_length(entry.content) THEN parts
    END) FROM entry_events
    WHERE room_id = entry.room_id AND thread_id = entry.thread_id AND entry_id = entry.entry_id
)"""

_RECORD = Sql("""
    INSERT INTO entry_events (room_id, thread_id, entry_id, facts, parts, length)
    VALUES (:room_id, :thread_id, :entry_id, :facts, :parts, :length)
""")
_MOVE_PARTS = Sql("""
    UPDATE entry_events SET parts = :parts, length = :length
    WHERE room_id = :room_id AND thread_id = :thread_id AND entry_id = :entry_id
""")
_STORED = Sql(f"""
    SELECT content, {OF_ENTRY} FROM entries entry WHERE room_id = :room_id AND entry_id = :entry_id
""")


@dataclass(frozen=True, slots=True)
class Marked:
    """A text that knows where its parts are. It is added to another, or to a string, as a string is."""

    text: str = ""
    parts: tuple[TextPart, ...] = ()

    def __add__(self, other: "Marked | str") -> "Marked":
        if isinstance(other, str):
            return Marked(self.text + other, self.parts)
        at = len(self.text)
        return Marked(self.text + other.text, (*self.parts, *(_moved(each, at, at) for each in other.parts)))

    def __radd__(self, other: str) -> "Marked":
        return Marked(other) + self

    def find(self, role: TextRole) -> TextPart | None:
        return next((each for each in self.parts if each["role"] == role), None)

    def part(self, role: TextRole) -> str | None:
        found = self.find(role)
        return self.text[found["start"] : found["end"]] if found else None

    def replaced(self, start: int, end: int, text: str) -> "Marked":
        """A part around that stretch stays around it, and one within it is gone."""
        growth, parts = len(text) - (end - start), []
        for each in self.parts:
            if each["end"] <= start:
                parts.append(each)
            elif each["start"] >= end:
                parts.append(_moved(each, growth, growth))
            elif each["start"] <= start and each["end"] >= end:
                parts.append(_moved(each, 0, growth))
        return Marked(self.text[:start] + text + self.text[end:], tuple(parts))

    def substituted(self, texts: Mapping[TextRole, str]) -> str:
        """With these in place of the parts that have their roles."""
        pieces, at = [], 0
        for each in self.parts:
            if each["role"] in texts:
                pieces += [self.text[at : each["start"]], texts[each["role"]]]
                at = each["end"]
        return "".join([*pieces, self.text[at:]])


def _moved(part: TextPart, start_by: int, end_by: int) -> TextPart:
    return {**part, "start": part["start"] + start_by, "end": part["end"] + end_by}


def mark(role: TextRole, text: str, session_id: str | None = None) -> Marked:
    part: TextPart = {"role": role, "start": 0, "end": len(text)}
    return Marked(text, ({**part, "session_id": session_id} if session_id else part,))


def addressable(title: str, session_id: str) -> Marked:
    """A gateway's agent addresses a session by its id. The console leaves that out."""
    return quoted_title(title) + mark("id", f" ({session_id})")


def join(pieces: Iterable[Marked | str]) -> Marked:
    return reduce(Marked.__add__, pieces, Marked())


def with_parts(event: EntryEvent, text: Marked) -> EntryEvent:
    return {**event, "parts": list(text.parts)} if text.parts else event


def marked(content: str, event: EntryEvent | None) -> Marked:
    """An entry with no event has no parts, and so is shown as it was written."""
    return Marked(content, tuple(event.get("parts", ())) if event else ())


def before_directions(content: str, found: list[Any] | None) -> str:
    """Up to where it tells a gateway what to do. `found` is of `OF_ENTRY`."""
    directions = marked(content, read(found)).find("directions")
    return content[: directions["start"]] if directions else content


def read(found: list[Any] | None) -> EntryEvent | None:
    if found is None:
        return None
    facts, parts = found
    return cast(EntryEvent, facts | {"parts": parts} if parts else facts)


async def text_of(room: LockedRoom, entry_id: int) -> Marked:
    content, found = await _STORED.one(room.db, room_id=room.room_id, entry_id=entry_id)
    return marked(content, read(found))


async def record(room: LockedRoom, thread_id: int, entry_id: int, content: str, event: EntryEvent) -> None:
    facts = {name: value for name, value in event.items() if name != "parts"}
    place = {"room_id": room.room_id, "thread_id": thread_id, "entry_id": entry_id}
    await _RECORD.run(room.db, **place, facts=facts, parts=event.get("parts", []), length=len(content))


async def move_parts(room: LockedRoom, thread_id: int, entry_id: int, text: Marked) -> None:
    """The entry has been rewritten as `text`."""
    place = {"room_id": room.room_id, "thread_id": thread_id, "entry_id": entry_id}
    await _MOVE_PARTS.run(room.db, **place, parts=text.parts, length=len(text.text))
