"""A load's rate, and the processor time that each of its requests takes."""

import time
from statistics import median
from typing import NamedTuple

from tests.benchmarks import cpu, report


class Cost(NamedTuple):
    rate: float
    server_us: float
    postgres_us: float
    refused: int
    served: int


def measure(stage, servers, load):
    """`load` returns the results of one wrk, or of several that ran side by side."""
    processes = [server.process for server in servers]
    server, postgres = cpu.seconds(*processes), cpu.seconds(stage.postmaster)
    results = load()
    used = cpu.seconds(*processes) - server, cpu.seconds(stage.postmaster) - postgres
    # The requests that wrk left behind would slow whatever is measured next.
    time.sleep(0.25)
    rate, served, refused = (sum(each[name] for each in results) for name in ("rate", "served", "refused"))
    return Cost(rate, *(each / served * 1e6 for each in used), refused, served)


def cells(costs):
    rates, *times, _, _ = zip(*costs, strict=True)
    return report.spread(rates, ",.0f"), *(f"{median(each):,.0f}" for each in times)
