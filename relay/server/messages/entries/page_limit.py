"""Where a page ends: at its limit, or before its JSON would pass what a client accepts."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeVar

import orjson

from relay.server.platform.shapes import BODY_BYTES

T = TypeVar("T")

# The least that an entry's JSON can be: its content, and for each recipient an id and perhaps a state.
_LEAST_BYTES = "octet_length(content) + cardinality(ping) * CASE WHEN reply_required THEN 110 ELSE 39 END"


def within_bytes(selection: str, order: str) -> str:
    """Stop a selection of entries one row past a full answer, so that 50 long ones are not all fetched."""
    return f"""
        SELECT * FROM (
            SELECT *, sum({_LEAST_BYTES}) OVER (
                ORDER BY {order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) AS bytes_before
            FROM ({selection}) selection
        ) counted
        WHERE coalesce(bytes_before, 0) <= {BODY_BYTES}
    """


def fit(items: Sequence[T], limit: int, wrap: Callable[[list[T], bool], object]) -> tuple[list[T], bool]:
    """The items that go in, and whether any are left. `wrap` makes the whole answer from those two."""
    page = list(items[:limit])
    while len(orjson.dumps(wrap(page, len(page) < len(items)))) > BODY_BYTES:
        sizes = list(accumulate(len(orjson.dumps(item)) for item in page))
        del page[min(bisect_right(sizes, BODY_BYTES), len(page) - 1) :]
    return page, len(page) < len(items)
