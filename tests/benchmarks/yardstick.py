"""Running the floor beside a relay, on its database, and measuring it."""

import subprocess
import sys
from contextlib import contextmanager

import psutil

from tests.benchmarks import cost, wire
from tests.benchmarks.plain_api import PlainApi
from tests.benchmarks.wrk import wrk
from tests.support.api import client
from tests.support.builders import make_room
from tests.support.server import free_port
from tests.support.waiting import wait_until

CONNECTIONS = 32


class _Floor:
    def __init__(self, stage, process, port, rooms):
        self._stage, self.process, self._port = stage, process, port
        self._requests = [wire.request(room.owner, "GET", f"/rooms/{room.id}") for room in rooms]

    def measure(self, seconds):
        return cost.measure(
            self._stage, [self], lambda: [wrk(self._port, self._requests, CONNECTIONS, seconds)]
        )


@contextmanager
def floor_beside(stage, relay):
    """Yield the floor, warmed up."""
    api = PlainApi(relay)
    port, rooms = free_port(), [make_room(api) for _ in range(32)]
    command = [sys.executable, "-m", "tests.benchmarks.floor", relay.database.url, str(port)]
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: psutil.Process(process.pid).net_connections())
            client().get(f"http://127.0.0.1:{port}/docs")
            floor = _Floor(stage, process, port, rooms)
            floor.measure(1)
            yield floor
        finally:
            process.terminate()
