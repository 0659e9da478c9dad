"""Putting an entry together from the relay's words and quotations, within an entry's size."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from relay.server.messages.entries.events import Marked, mark
from relay.server.messages.entries.quotations import Span
from relay.server.messages.entries.schemas import TextRole
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.councils import moves

_BREAK = "\n\n"
# Room for a quotation's breaks and its note of a cut, and for the note of those that are left out.
_NOTE_BYTES = 128

_CHOSEN = """
    FROM unnest(CAST(:entry_ids AS bigint[])) wanted,
        LATERAL (SELECT content FROM entries WHERE room_id = :room_id AND entry_id = wanted LIMIT 1) entry
"""
_SIZES = Sql(f"SELECT wanted, octet_length(content) {_CHOSEN}")
_BEGINNINGS = Sql(f"SELECT wanted, left(content, :characters) {_CHOSEN}")


class Quote(NamedTuple):
    heading: str
    entry_id: int
    # `move` leaves out the move that opens it. `own` is the convener's question, which needs no marks.
    style: Literal["whole", "move", "own"] = "whole"
    role: TextRole = "answer"
    # The reader who is to know it for its own.
    owner: str | None = None


class Attributed(NamedTuple):
    """Text that is never cut, and that is redacted with an entry which does not hold it."""

    words: Marked
    entry_id: int


Part = str | Marked | Quote | Attributed


class Composed(NamedTuple):
    content: Marked
    spans: list[Span]


def share(sizes: Sequence[int], room: int) -> int:
    """The most that each may have, so that all fit and the short ones stay whole."""
    for place, size in enumerate(sorted(sizes)):
        if size > (even := room // (len(sizes) - place)):
            return even
        room -= size
    return max(sizes, default=0)


def _marked(quote: Quote, text: str) -> bytes:
    if quote.style != "own":
        lines = (moves.text_of(text) if quote.style == "move" else text).strip().splitlines()
        text = "> " + "\n> ".join(lines)
    return text.rstrip().encode()


async def compose(db: Db, room_id: str, parts: Sequence[Part], most_bytes: int) -> Composed:
    """A quotation that does not fit is cut, and says so. Of too many, the last are left out."""
    words = (each.words if isinstance(each, Attributed) else each for each in parts)
    whole = (each if isinstance(each, str) else each.text for each in words if not isinstance(each, Quote))
    room = most_bytes - _NOTE_BYTES - sum(len((each + _BREAK).encode()) for each in whole)
    half, quotes, left_out = room // 2, list[Quote](), list[Quote]()
    for quote in (each for each in parts if isinstance(each, Quote)):
        frame = len(quote.heading.encode()) + _NOTE_BYTES
        if left_out or room - frame < half:
            left_out.append(quote)
        else:
            quotes.append(quote)
            room -= frame
    wanted = {"room_id": room_id, "entry_ids": [each.entry_id for each in quotes]}
    sizes = {row[0]: row[1] for row in await _SIZES.rows(db, **wanted)}
    # So that no more is read than could be shown.
    characters = share(list(sizes.values()), room) + moves.OPENING_CHARACTERS
    texts = {row[0]: row[1] for row in await _BEGINNINGS.rows(db, **wanted, characters=characters)}
    marked = {each: _marked(each, texts.get(each.entry_id, "[no longer kept]")) for each in quotes}
    most = share([len(marked[each]) for each in quotes], room)

    content, spans = Marked(), []
    for part in parts:
        if isinstance(part, str):
            content += part + _BREAK if part else ""
        elif isinstance(part, Marked):
            content += part + _BREAK if part.text else ""
        elif isinstance(part, Attributed):
            if part.words.text:
                spans.append(Span(part.entry_id, len(content.text), len(part.words.text)))
                content += part.words + _BREAK
        elif part in marked:
            text, lead = marked[part][:most].decode(errors="ignore"), "" if part.style == "own" else "> "
            content += mark("heading", part.heading) + "\n"
            spans.append(Span(part.entry_id, len(content.text + lead), max(0, len(text) - len(lead))))
            content += mark(part.role, text, part.owner) + _BREAK
            if len(marked[part]) > most or len(texts.get(part.entry_id, "").encode()) < sizes.get(
                part.entry_id, 0
            ):
                content += f"[Cut to fit. Read entry {part.entry_id} for the whole.]{_BREAK}"
        elif part == left_out[0]:
            content += (
                f"[No room for {len(left_out)} more. Read entry {part.entry_id} and those after it.]{_BREAK}"
            )
    return Composed(Marked(content.text.removesuffix(_BREAK), content.parts), spans)
