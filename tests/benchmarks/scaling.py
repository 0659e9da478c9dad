"""How a request's cost changes with a second worker, and with a second relay on the same database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import psutil

from tests.benchmarks import cost, report, workloads
from tests.benchmarks.wrk import wrk
from tests.support.waiting import wait_until

WORKLOADS = (workloads.POLL, workloads.PRESENCE, workloads.PUBLISH, workloads.PUBLISH_IN_ONE_ROOM)


# Workers that contend for one room may shed some load. That is counted, and left out of the rate.
_wrk = partial(wrk, may_refuse=True)


def _sockets(process, port, status):
    return sum(each.laddr.port == port and each.status == status for each in process.net_connections("tcp4"))


@contextmanager
def _paused(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def _to_relays(relays, workload, seconds):
    """Each relay gets every kind of request, on an equal share of the connections."""
    share = workload.connections // len(relays)
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda relay: _wrk(relay.port, workload.requests, share, seconds), relays))


def _to_two_workers(relay, workload, seconds):
    """Whichever worker wakes first would accept nearly all, so each is paused while the other takes half."""
    children = psutil.Process(relay.process.pid).children()
    first, second = (each for each in children if _sockets(each, relay.port, psutil.CONN_LISTEN))
    share, loads = workload.connections // 2, []
    with ThreadPoolExecutor() as threads:
        for taking, other in ((first, second), (second, first)):
            accepted = partial(_sockets, taking, relay.port, psutil.CONN_ESTABLISHED)
            with _paused(other):
                loads.append(threads.submit(_wrk, relay.port, workload.requests, share, seconds))
                wait_until(lambda accepted=accepted: accepted() >= share, pause=0.002)
        return [each.result() for each in loads]


def run(stage, options):
    with (
        stage.relay() as one,
        stage.relay_on(one.database) as other,
        stage.relay_on(one.database, workers=2) as double,
    ):
        setups = {
            "One worker": ([one], partial(_to_relays, [one])),
            "Two workers": ([double], partial(_to_two_workers, double)),
            "Two relays": ([one, other], partial(_to_relays, [one, other])),
        }
        loads = workloads.of_one_tenant(one)
        costs = {(name, setup): [] for name in WORKLOADS for setup in setups}
        for name, setup in costs:
            loads[name].warm_up(partial(setups[setup][1], loads[name]))
        for _ in range(options.rounds):
            for (name, setup), measured in costs.items():
                relays, send = setups[setup]
                loads[name].renew()
                measured.append(cost.measure(stage, relays, partial(send, loads[name], options.seconds)))
    report.heading(
        "Workload", "Served by", "Requests a second", "Relay, µs a request", "Postgres, µs", "Refused"
    )
    for names, measured in costs.items():
        report.row(*names, *cost.cells(measured), sum(each.refused for each in measured))
    return True
