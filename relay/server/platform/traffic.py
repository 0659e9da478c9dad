"""Rate limits, counted within each worker, and the lane in which a caller queues for the database."""

import ipaddress
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from relay.server.platform.rate_limit import Allowance, forget_if_full
from relay.shared.errors import Code, Refusal

BURST_SECONDS = 5
FAILURES_PER_SECOND = 1
FAILURE_BURST = 60
# A session's id is kept while its machine is a member, and one request may bring 128. The burst is two
# full lists for each of a machine's rooms.
CLAIMS_PER_SECOND = 0.1
CLAIM_BURST = 8192
# Each keeps up to two chunks in memory, for as long as its sender takes.
UPLOADS_PER_LANE = 64
# So that one member's slow uploads leave places to the rest of its tenant.
UPLOADS_PER_MACHINE = 32


class Traffic:
    def __init__(self, rate_limit: int) -> None:
        self.requests = Allowance(rate_limit, rate_limit * BURST_SECONDS, "requests from this machine")
        self.failures = Allowance(
            FAILURES_PER_SECOND if rate_limit else 0, FAILURE_BURST, "failed attempts from this address"
        )
        self.claims = Allowance(
            CLAIMS_PER_SECOND if rate_limit else 0, CLAIM_BURST, "new session ids from this machine"
        )
        # The tenant of each machine credential seen here. It decides only who queues with whom.
        self.lanes: dict[bytes, str] = {}
        self._uploads = Counter[str | bytes]()

    @contextmanager
    def uploading(self, lane: str, credential: bytes) -> Iterator[None]:
        for whose, under_way, most in (
            ("machine", self._uploads[credential], UPLOADS_PER_MACHINE),
            ("tenant", self._uploads[lane], UPLOADS_PER_LANE),
        ):
            if under_way >= most:
                message = f"This {whose} has {most} uploads under way. Wait for one to end."
                raise Refusal(Code.RATE_LIMITED, message, retry_after=1)
        this = Counter[str | bytes]([lane, credential])
        self._uploads.update(this)
        try:
            yield
        finally:
            self._uploads -= this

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
