"""Rate limits, counted within each worker, and the lane in which a caller queues for the database."""

import ipaddress
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from relay.allowance import Allowance, forget_if_full
from relay.errors import Code, Refusal

BURST_SECONDS = 5
FAILURES_PER_SECOND = 1
FAILURE_BURST = 60
# Each keeps up to two chunks in memory, for as long as its sender takes.
UPLOADS_PER_LANE = 64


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
        forget_if_full(self.lanes)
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
