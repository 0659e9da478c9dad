"""Publishes arrive at twice the rate that the relay can store, then at 50 a second."""

import asyncio
import time
from itertools import cycle

import uvloop

from tests.benchmarks import report, wire
from tests.benchmarks.line import Line
from tests.benchmarks.stage import megabytes
from tests.benchmarks.wrk import wrk
from tests.support.builders import make_room

SURGE_SECONDS = 20
CALM_SECONDS = 10


async def _offer(port, requests, schedule):
    """Send a request at each time in the schedule. Return each one's time, outcome and latency in ms."""
    line, results = Line(port), []

    async def send(request, at):
        try:
            async with asyncio.timeout(5):
                status, head, _ = await line.send(request)
            outcome = "refused" if status in (429, 503) and b"retry-after" in head else status
        except (OSError, EOFError):
            outcome = "failed"
        results.append((at, outcome, (time.monotonic() - began - at) * 1000))

    began = time.monotonic()
    async with asyncio.TaskGroup() as tasks:
        for request, at in zip(cycle(requests), schedule):
            if (early := began + at - time.monotonic()) > 0:
                await asyncio.sleep(early)
            tasks.create_task(send(request, at))
    line.close()
    return results


def run(stage, options):
    with stage.relay() as relay:
        rooms = [make_room(relay.api) for _ in range(32)]
        requests = [wire.publish(room.session(), [room.session().id]) for room in rooms]
        capacity = int(wrk(relay.port, requests, 32, 3)["rate"])
        surge = [index / (capacity * 2) for index in range(capacity * 2 * SURGE_SECONDS)]
        calm = [SURGE_SECONDS + index / 50 for index in range(50 * CALM_SECONDS)]
        results = uvloop.run(_offer(relay.port, requests, surge + calm))
        memory = megabytes(relay)
    stored, refused = (
        [ms for at, outcome, ms in results if at < SURGE_SECONDS and outcome == kind]
        for kind in (200, "refused")
    )
    other = sum(outcome not in (200, "refused") for _, outcome, _ in results)
    troubled = (at for at, outcome, ms in results if outcome != 200 or ms > 100)
    recovery = max(troubled, default=0) - SURGE_SECONDS
    print(f"The relay stores {capacity:,} a second, and is offered twice that for {SURGE_SECONDS} s.\n")
    report.heading("Outcome", "A second", "p50, ms", "p99, ms")
    for name, times in (("Stored", stored), ("Refused, with `Retry-After`", refused)):
        figures = len(times) / SURGE_SECONDS, report.percentile(times, 0.5), report.percentile(times, 0.99)
        report.row(name, *(f"{figure:,.0f}" for figure in figures))
    useful = len(stored) / SURGE_SECONDS >= capacity / 2
    prompt = not refused or report.percentile(refused, 0.99) < 1000
    met = useful and prompt and not other and recovery < 3
    print(f"\nThat is {len(stored) / SURGE_SECONDS / capacity:.2f} of its capacity.")
    print(f"{other} requests failed in another way or took over 5 s. The worker had {memory:.0f} MB.")
    print(f"Every answer was under 100 ms again {max(recovery, 0):.1f} s after the surge.")
    if not met:
        print("MISSED: half of capacity stored, refusals' p99 under 1 s, no failure, recovery in 3 s.")
    return met
