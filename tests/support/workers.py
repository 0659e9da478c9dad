"""Reaching each worker of a relay, and reading what it logged."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx

from tests.support.waiting import wait_until


def log_line(relay, response):
    """The line for a request. A routine success has none."""
    request_id = response.headers["X-Request-Id"]
    (line,) = wait_until(lambda: [line for line in relay.output().splitlines() if request_id in line])
    return json.loads(line)


@contextmanager
def each_worker(relay):
    """One client for each worker, whose only connection stays with that worker."""
    clients = {}
    with ExitStack() as stack, ThreadPoolExecutor(4) as threads:

        def connect(_):
            limits = httpx.Limits(keepalive_expiry=60)
            client = httpx.Client(
                base_url=relay.url, trust_env=False, verify=False, limits=limits, timeout=30
            )
            clients.setdefault(log_line(relay, stack.enter_context(client).get("/nowhere"))["pid"], client)

        wait_until(lambda: list(threads.map(connect, range(4))) and len(clients) == relay.workers)
        yield list(clients.values())


def bearer(token):
    return {"Authorization": f"Bearer {token}"}
