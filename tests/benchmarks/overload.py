"""Publishes arrive at twice the rate that the relay can store, then at a tenth of it."""

import asyncio
import time
from collections import defaultdict

import uvloop

from tests.benchmarks import report, wire
from tests.benchmarks.stage import megabytes
from tests.benchmarks.wrk import wrk
from tests.support.builders import make_room


async def _offer(line, requests, rate, seconds):
    """Return each outcome's latencies in ms, counted from when the request was due."""
    outcomes = defaultdict(list)

    async def send(request, due):
        try:
            async with asyncio.timeout(10):
                status, head, _ = await line.send(request)
            outcome = "refused" if status in (429, 503) and b"retry-after" in head else status
        except (OSError, EOFError):
            outcome = "failed"
        outcomes[outcome].append((time.monotonic() - due) * 1000)

    began = time.monotonic()
    async with asyncio.TaskGroup() as tasks:
        for index in range(int(rate * seconds)):
            due = began + index / rate
            if (early := due - time.monotonic()) > 0:
                await asyncio.sleep(early)
            tasks.create_task(send(requests[index % len(requests)], due))
    return outcomes


async def _surge(relay, requests, capacity):
    line, met = wire.Line(relay.port), []
    report.heading(
        "Offered a second", "Stored", "p99, ms", "Refused", "p99, ms", "Other", "Worker, MB", "Holds"
    )
    for rate, seconds in ((capacity * 2, 10), (capacity * 2, 10), (capacity / 10, 3)):
        outcomes = await _offer(line, requests, rate, seconds)
        stored, refused = outcomes.pop(200, []), outcomes.pop("refused", [])
        met.append(not outcomes and max(stored + refused) < 5000 and (rate > capacity or not refused))
        figures = [
            cell
            for times in (stored, refused)
            for cell in (f"{len(times):,}", f"{report.percentile(times, 0.99):,.0f}" if times else "")
        ]
        other = sum(map(len, outcomes.values()))
        holds = "yes" if met[-1] else "no"
        report.row(f"{rate:,.0f} for {seconds} s", *figures, other, f"{megabytes(relay):.0f}", holds)
    line.close()
    return all(met)


def run(stage, options):
    with stage.relay() as relay:
        rooms = [make_room(relay.api) for _ in range(32)]
        requests = [wire.publish(room.session(), [room.session().id]) for room in rooms]
        capacity = wrk(relay.port, requests, 32, 3)["rate"]
        return uvloop.run(_surge(relay, requests, capacity))
