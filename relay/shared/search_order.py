"""One order for what searches found in several places."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

T = TypeVar("T", bound=Mapping[str, Any])


def merged(pages: Sequence[Sequence[T]]) -> list[T]:
    """Those with all the words, newest first. If there are none, those that lack the fewest."""
    ranked = [(place, hit) for page in pages for place, hit in enumerate(page)]
    if whole := [hit for _, hit in ranked if not hit.get("partial")]:
        return sorted(whole, key=lambda hit: -hit["entry_id"])
    ranked.sort(key=lambda each: (len(each[1].get("missing", ())), each[0], -each[1]["created_at"]))
    return [hit for _, hit in ranked]
