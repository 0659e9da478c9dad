"""One run of a fleet against one worker: whether it holds, and what it costs."""

import gc
import time
from contextlib import AsyncExitStack

import uvloop

from tests.benchmarks import cpu, report
from tests.benchmarks.schedule import Schedule
from tests.benchmarks.stage import megabytes

POLLS_P99_MS = 100
WORKER_MB = 200
_WEIGH_SECONDS = 15

COLUMNS = (
    "Requests a second",
    "Three polls, p50 ms",
    "p99",
    "Errors",
    "Worker, MB",
    "Worker, % of a core",
    "Postgres",
    "Generator",
)


class Trial:
    def __init__(self, stage, relay, seconds, gateways, *others):
        self._stage, self._relay, self._schedule, self._memory = stage, relay, Schedule(), []
        # The generator's own pauses would count as the relay's.
        gc.collect()
        gc.freeze()
        gc.set_threshold(20_000)
        uvloop.run(self._run(seconds, [gateways, *others]))
        self._p50, self._p99 = (report.percentile(gateways.polls, share) for share in (0.5, 0.99))
        self._settled_mb = self._memory[len(self._memory) // 10]
        self.holds = self._p99 < POLLS_P99_MS and not self._schedule.errors and max(self._memory) < WORKER_MB
        self.memory_is_flat = self._memory[-1] <= self._settled_mb * 1.1

    async def _run(self, seconds, callers):
        self._schedule.every(_WEIGH_SECONDS, self._weigh, phase=0.99)
        async with AsyncExitStack() as stack:
            for each in callers:
                await stack.enter_async_context(each.taking_part(self._schedule))
            before = self._clocks()
            await self._schedule.run(seconds)
            elapsed, *used = (now - then for now, then in zip(self._clocks(), before, strict=True))
            self._rate, self._cores = self._schedule.requests / elapsed, [each / elapsed for each in used]
            await self._weigh()

    def _clocks(self):
        servers = cpu.seconds(self._relay.process), cpu.seconds(self._stage.postmaster)
        return time.monotonic(), *servers, time.process_time()

    async def _weigh(self, due=None):
        self._memory.append(megabytes(self._relay))

    def cells(self):
        return (
            f"{self._rate:,.0f}",
            f"{self._p50:.1f}",
            f"{self._p99:.1f}",
            ", ".join(f"{count} of {kind}" for kind, count in self._schedule.errors.items()) or 0,
            f"{self._settled_mb:.0f} to {self._memory[-1]:.0f}, at most {max(self._memory):.0f}",
            *(f"{each * 100:.0f}" for each in self._cores),
        )
