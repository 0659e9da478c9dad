"""Where a page ends: at its limit, or before its JSON would pass what a client accepts."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import orjson

from relay.shapes import BODY_BYTES

T = TypeVar("T")


def within_bytes(selection: str, order: str) -> str:
    """Stop a selection of entries one row past a full answer, so that 50 long ones are not all fetched."""
    return f"""
        SELECT * FROM (
            SELECT *, sum(octet_length(content)) OVER (
                ORDER BY {order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) AS bytes_before
            FROM ({selection}) selection
        ) counted
        WHERE coalesce(bytes_before, 0) <= {BODY_BYTES}
    """


def fit(items: Sequence[T], limit: int, wrap: Callable[[list[T], bool], object]) -> tuple[list[T], bool]:
    """The items that go in, and whether any are left. `wrap` makes the whole answer from those two."""
    page = list(items[:limit])
    size = len(orjson.dumps(wrap(page, len(page) < len(items))))
    while size > BODY_BYTES:
        page.pop()
        size = len(orjson.dumps(wrap(page, True)))
    return page, len(page) < len(items)
