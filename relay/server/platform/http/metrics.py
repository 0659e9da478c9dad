"""Prometheus counters. With several workers, each keeps its own in a file and a scrape adds them up."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_registry = CollectorRegistry()
# The labels are bounded: `route` is the name of one of our routes, or "unknown".
_requests = Counter("relay_requests", "Requests answered.", ["route", "status"], registry=_registry)
_seconds = Histogram(
    "relay_request_seconds",
    "Time to answer a request.",
    ["route"],
    buckets=(0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=_registry,
)


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(route, status), _seconds.labels(route)


def observe(route: str, status: int, seconds: float) -> None:
    requests, durations = _series(route, status)
    requests.inc()
    durations.observe(seconds)


def of_all_workers() -> bytes:
    if FOLDER_VARIABLE not in os.environ:
        return generate_latest(_registry)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
