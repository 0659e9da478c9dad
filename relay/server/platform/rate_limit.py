"""How often something may happen, counted within one process."""

import math
import time
from typing import Any

from relay.shared.errors import Code, Refusal

_MOST_KEYS = 50_000


def forget_if_full(table: dict[Any, Any]) -> None:
    """Forget the older half, so that memory is bounded whatever callers present."""
    if len(table) >= _MOST_KEYS:
        for key in list(table)[: _MOST_KEYS // 2]:
            del table[key]


class Allowance:
    """A steady rate with a burst. Each key holds the time at which its allowance is whole again."""

    def __init__(self, per_second: float, burst: float, what: str) -> None:
        self._cost = 1 / per_second if per_second else 0.0
        self._credit = (burst - 1) * self._cost
        self._what = what
        self._whole_at: dict[object, float] = {}

    def check(self, key: object) -> None:
        wait = self._whole_at.get(key, 0) - self._credit - time.monotonic()
        if wait > 0:
            seconds = math.ceil(wait)
            raise Refusal(Code.RATE_LIMITED, f"Too many {self._what}. Wait {seconds} s.", retry_after=seconds)

    def take(self, key: object, count: int = 1) -> None:
        if self._cost:
            self.check(key)
            forget_if_full(self._whole_at)
            self._whole_at[key] = max(self._whole_at.pop(key, 0), time.monotonic()) + count * self._cost


class LogAllowance:
    """For one kind of line. A line for each of a flood of refusals would add to the trouble."""

    def __init__(self) -> None:
        self._lines = Allowance(5, 50, "lines")

    def take(self) -> bool:
        try:
            self._lines.take(None)
        except Refusal:
            return False
        return True
