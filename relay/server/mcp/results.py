"""How much a tool's result holds. Clients cut a long one, or drop it, and tell nobody."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import orjson

from relay.server.participants.schemas import ShownRound

T = TypeVar("T")
Result = dict[str, Any]

# Copilot CLI shows the least: of a result over 20 KiB, only the start.
RESULT_BYTES = 20_000
TOO_LONG = "The call succeeded, but its result is too long to show. Ask for less."

_EXCERPT_CHARACTERS = 4000
# These are small enough that any one item of a page fits in a result, and so holds up none behind it.
_EXCERPT_BYTES = 12_100
_LIST_BYTES = 1000


class Image(NamedTuple):
    """As a result's `image`, it is given to the model to see. It is no text, so no client cuts it."""

    media_type: str
    data: bytes


class Shown(NamedTuple):
    """What counts as read once the client has a result."""

    entry_ids: Sequence[int] = ()
    round: ShownRound | None = None
    council_id: int | None = None


class Paged(NamedTuple):
    """A result of `most` items or characters, which can also be given with only the first so many."""

    most: int
    first: Callable[[int], Result]
    shown: Callable[[int], Shown] = lambda count: Shown()


def whole(result: Result, shown: Shown) -> Paged:
    return Paged(0, lambda count: result, lambda count: shown)


def as_text(result: object) -> str:
    """As JSON, no message can pass for the end of itself and the start of another's."""
    return orjson.dumps(result).decode()


def size(value: object) -> int:
    """In bytes as it is sent, which is as JSON within a JSON string."""
    return len(orjson.dumps(as_text(value)))


def _most_within(limit: int, most: int, first: Callable[[int], object]) -> int:
    """At least one, if there are any."""
    if most < 2 or size(first(most)) <= limit:
        return most
    return 1 + bisect_right(range(2, most), limit, key=lambda count: size(first(count)))


def fitted(given: Result | Paged) -> tuple[Result, Shown]:
    """Every tool's result passes here."""
    paged = given if isinstance(given, Paged) else whole(given, Shown())
    count = _most_within(RESULT_BYTES, paged.most, paged.first)
    result = paged.first(count)
    if size(result | {"image": None} if "image" in result else result) <= RESULT_BYTES:
        return result, paged.shown(count)
    # An error would make the caller repeat a write, so it still gets the ids.
    ids = {name: value for name, value in result.items() if isinstance(value, int)}
    return ids | {"cut": TOO_LONG}, Shown()


def excerpt(text: str, limit: int = _EXCERPT_BYTES) -> str:
    most = min(len(text), _EXCERPT_CHARACTERS)
    return text[: _most_within(limit, most, lambda count: text[:count])]


def few(items: Sequence[T], limit: int = _LIST_BYTES) -> list[T | str]:
    """A list within an item, such as its recipients. If it is long, it ends by counting the rest."""
    count = _most_within(limit, len(items), lambda count: items[:count])
    return [*items[:count], *[f"and {len(items) - count} more"] * (count < len(items))]


def few_of(items: Mapping[str, T]) -> dict[str, T | str]:
    """As `few`, for a table."""
    pairs = [*items.items()]
    count = _most_within(_LIST_BYTES, len(pairs), lambda count: pairs[:count])
    return {**dict(pairs[:count]), **({"and": f"{len(pairs) - count} more"} if count < len(pairs) else {})}
