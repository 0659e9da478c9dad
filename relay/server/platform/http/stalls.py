"""A bound on the memory that a worker spends on clients that have stopped reading."""

import asyncio
from collections import Counter

# Each also keeps the answer that it is being sent, so they cost about three times this.
BUFFERED_BYTES = 16_000_000


class Stalls:
    def __init__(self) -> None:
        # The longest stalled comes first.
        self._stalled: dict[asyncio.Transport, tuple[str, int]] = {}
        self._by_owner = Counter[str]()

    def begin(self, transport: asyncio.Transport, owner: str, size: int) -> None:
        """Past the bound, drop the longest stalled client of the tenant that holds most. A stream resumes."""
        self.end(transport)
        self._stalled[transport] = (owner, size)
        self._by_owner[owner] += size
        while self._by_owner.total() > BUFFERED_BYTES:
            ((heaviest, _),) = self._by_owner.most_common(1)
            dropped = next(each for each, (whose, _) in self._stalled.items() if whose == heaviest)
            self.end(dropped)
            dropped.abort()

    def end(self, transport: asyncio.Transport) -> None:
        if stalled := self._stalled.pop(transport, None):
            self._by_owner -= Counter(dict([stalled]))
