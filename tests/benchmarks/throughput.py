"""In one tenant, each workload's rate as a share of the floor's, which is measured before it and after.

Every publish has an idempotency key. It begins a thread, unless its workload is about one thread.
Pages use 8 connections, pings of 255 use 2, and the rest use 32.
"""

from functools import partial
from statistics import mean, median

from tests.benchmarks import cost, report, workloads, yardstick
from tests.benchmarks.wrk import wrk


def _measure(stage, relay, workload, seconds):
    workload.renew()
    return cost.measure(
        stage, [relay], lambda: [wrk(relay.port, workload.requests, workload.connections, seconds)]
    )


def _between_floors(loads):
    """A workload with a target has the floor just before it and just after. The others go together."""
    judged = [name for name, workload in loads.items() if workload.least_share]
    return [*([name] for name in judged), [name for name in loads if name not in judged]]


def run(stage, options):
    with stage.relay() as relay, yardstick.floor_beside(stage, relay) as floor:
        loads = workloads.of_one_tenant(relay)
        costs, shares = ({name: [] for name in loads} for _ in range(2))
        for workload in loads.values():
            workload.warm_up(partial(wrk, relay.port, workload.requests, workload.connections))
        floors = [floor.measure(options.seconds)]
        for _ in range(options.rounds):
            for names in _between_floors(loads):
                for name in names:
                    costs[name].append(_measure(stage, relay, loads[name], options.seconds))
                floors.append(floor.measure(options.seconds))
                for name in names:
                    shares[name].append(costs[name][-1].rate / mean(each.rate for each in floors[-2:]))
    columns = "Requests a second", "Worker, µs a request", "Postgres, µs", "Share of the floor", "Target"
    report.heading("Workload", "Connections", *columns)
    report.row("The floor", yardstick.CONNECTIONS, *cost.cells(floors), "", "")
    met = []
    for name, workload in loads.items():
        least = workload.least_share
        met.append(least is None or median(shares[name]) >= least)
        target = "" if least is None else report.verdict(f"{least:.2f}", met[-1])
        figures = *cost.cells(costs[name]), report.spread(shares[name], ".2f")
        report.row(name, workload.connections, *figures, target)
    return all(met)
