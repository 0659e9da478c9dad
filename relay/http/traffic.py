"""Rate limits, counted within each worker, and the lane in which a caller queues for the database."""

import ipaddress
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from relay.errors import Code, Refusal

BURST_SECONDS = 5
FAILURES_PER_SECOND = 1
FAILURE_BURST = 60
# Each keeps up to two chunks in memory, for as long as its sender takes.
UPLOADS_PER_LANE = 64

_MOST_KEYS = 50_000


def _make_room(table: dict[bytes, str] | dict[object, float]) -> None:
    """Forget the older half, so that memory is bounded whatever callers present."""
    if len(table) >= _MOST_KEYS:
        for key in list(table)[: _MOST_KEYS // 2]:
            del table[key]  # type: ignore[arg-type]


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

    def take(self, key: object) -> None:
        if self._cost:
            self.check(key)
            _make_room(self._whole_at)
            self._whole_at[key] = max(self._whole_at.pop(key, 0), time.monotonic()) + self._cost


class Traffic:
    def __init__(self, rate_limit: int) -> None:
        self.requests = Allowance(rate_limit, rate_limit * BURST_SECONDS, "requests from this machine")
        self.failures = Allowance(
            FAILURES_PER_SECOND if rate_limit else 0, FAILURE_BURST, "failed attempts from this address"
        )
        # The tenant of each machine credential seen here. It decides only who queues with whom.
        self.lanes: dict[bytes, str] = {}
        self._uploads = Counter[str]()

    @contextmanager
    def uploading(self, lane: str) -> Iterator[None]:
        if self._uploads[lane] >= UPLOADS_PER_LANE:
            message = f"This tenant has {UPLOADS_PER_LANE} uploads under way. Wait for one to end."
            raise Refusal(Code.RATE_LIMITED, message, retry_after=1)
        self._uploads[lane] += 1
        try:
            yield
        finally:
            self._uploads -= Counter([lane])

    def recognise(self, credential: bytes, tenant_id: str) -> None:
        _make_room(self.lanes)
        self.lanes[credential] = tenant_id


def network_of(address: str) -> str:
    """One subscriber holds a whole IPv6 /64, so it counts as one address."""
    if ":" not in address:
        return address
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
