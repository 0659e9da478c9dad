"""The relay, with each of 32 rooms in a tenant of its own, against ntfy with 32 topics.

Both use one Postgres, and get the same load from wrk. They take turns, and go first in alternate rounds.
ntfy does less: it checks no credential, and keeps no receipts or idempotency keys.
The targets are against ntfy with only its rate limits lifted. It is also measured with its pool tuned.
"""

import json
import secrets
import socket
from collections.abc import Callable
from functools import partial
from http.client import HTTPResponse
from statistics import median
from typing import Any, NamedTuple

from tests.benchmarks import cost, ntfy, report, wire, workloads
from tests.benchmarks.wrk import wrk


class _Row(NamedTuple):
    name: str
    least_ratio: float
    messages_an_answer: int
    stores: bool = False


ROWS = (
    _Row("Empty poll", 2.5, 0),
    _Row("Publish 500 bytes with one ping", 1.5, 1, stores=True),
    _Row("Page of 50", 8, workloads.PAGE),
)


def _relay_contents(body):
    answer = json.loads(body)
    return [entry["content"] for entry in answer.get("entries", [answer])]


class _Side(NamedTuple):
    name: str
    server: Any
    loads: dict[_Row, workloads.Workload]
    table: str
    contents: Callable[[bytes], list[str]]

    def send(self, row, seconds):
        load = self.loads[row]
        return wrk(self.server.port, load.requests, load.connections, seconds, may_refuse=True)

    def measure(self, stage, row, seconds):
        self.loads[row].renew()
        before = self._stored()
        measured = cost.measure(stage, [self.server], lambda: [self.send(row, seconds)])
        assert not row.stores or self._stored() - before >= measured.served, f"{self.name} lost a publish."
        return measured

    def _stored(self):
        return self.server.database.value(f"SELECT count(*) FROM {self.table}")

    def check_answers(self, row):
        """wrk reads only the status, so each of its requests is also sent once from here."""
        self.loads[row].renew()
        for request in self.loads[row].requests:
            with socket.create_connection(("127.0.0.1", self.server.port), timeout=30) as line:
                line.sendall(request.replace(wire.UNIQUE.encode(), secrets.token_hex(12).encode()))
                with HTTPResponse(line) as answer:
                    answer.begin()
                    body = answer.read()
            assert answer.status == 200, body
            assert self.contents(body) == [wire.CONTENT] * row.messages_an_answer, body


def _compare(stage, sides, options):
    costs = {(row, side.name): [] for row in ROWS for side in sides}
    for row in ROWS:
        for side in sides:
            side.loads[row].warm_up(partial(side.send, row))
    for number in range(options.rounds):
        for row in ROWS:
            for side in sides[:: -1 if number % 2 else 1]:
                costs[row, side.name].append(side.measure(stage, row, options.seconds))
    for row in ROWS:
        for side in sides:
            side.check_answers(row)
    return costs


def _show(row, sides, costs):
    ours, *peers = (costs[row, side.name] for side in sides)
    errors = [sum(each.refused for each in measured) for measured in (ours, *peers)]
    ratios = [[our.rate / their.rate for our, their in zip(ours, peer, strict=True)] for peer in peers]
    met = median(ratios[0]) >= row.least_ratio and not any(errors)
    report.row(row.name, sides[0].name, *cost.cells(ours), errors[0], "", "")
    targets = report.verdict(row.least_ratio, met), ""
    for side, peer, failed, ratio, target in zip(sides[1:], peers, errors[1:], ratios, targets, strict=True):
        report.row("", side.name, *cost.cells(peer), failed, report.spread(ratio, ".2f"), target)
    return met


def _side_of(name, server):
    return _Side(name, server, dict(zip(ROWS, server.workloads(), strict=True)), "message", ntfy.contents)


def run(stage, options):
    if not (version := ntfy.version()):
        print(f"MISSED: this part needs ntfy. To install it: {ntfy.INSTALL}")
        return False
    with stage.relay() as relay, ntfy.serve(stage) as plain, ntfy.serve(stage, ntfy.TUNED_POOL) as tuned:
        ours = dict(zip(ROWS, workloads.of_many_tenants(relay), strict=True))
        sides = (
            _Side("The relay", relay, ours, "entries", _relay_contents),
            _side_of(f"ntfy {version}", plain),
            _side_of("ntfy, with its pool tuned", tuned),
        )
        costs = _compare(stage, sides, options)
    columns = (
        "Requests a second",
        "Server, µs a request",
        "Postgres, µs",
        "Errors",
        "The relay's ratio",
        "Target",
    )
    report.heading("Workload", "Server", *columns)
    met = [_show(row, sides, costs) for row in ROWS]
    return all(met)
