"""ntfy, a message server in Go, on a database of its own, and what wrk sends it.

With no write batch, which is its default, it commits a message before it answers. Every poll reads Postgres.
It logs no request. It reaches other hosts only if it is given one, and its settings here are all that it has.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.benchmarks import wire
from tests.benchmarks.workloads import PAGE, ROOMS, Workload
from tests.support.api import client
from tests.support.server import free_port
from tests.support.waiting import wait_until

INSTALL = "micromamba create -p ~/ntfy -c conda-forge ntfy=2.21, then add ~/ntfy/bin to PATH"
# As it comes, it keeps only two of its ten connections idle, and opens the others again and again.
TUNED_POOL = "&pool_max_idle_conns=10"


def version():
    """None if it is not installed."""
    if not shutil.which("ntfy"):
        return None
    usage = subprocess.run(["ntfy", "--help"], capture_output=True, text=True, check=True).stdout
    return usage.rpartition("\nntfy ")[2].split()[0]


def _request(method, target, content=""):
    length = [f"Content-Length: {len(content)}"] if content else []
    return "\r\n".join([f"{method} {target} HTTP/1.1", "Host: 127.0.0.1", *length, "", content]).encode()


class _Ntfy:
    def __init__(self, process, port, database, log):
        self.process, self.port, self.database, self._log = process, port, database, log
        self._url = f"http://127.0.0.1:{port}"

    def is_ready(self):
        assert self.process.poll() is None, self._log.read_text(encoding="utf-8")
        with suppress(httpx.TransportError):
            return client().get(f"{self._url}/v1/health").is_success
        return False

    def workloads(self):
        """Polls, publishes and pages. A page has no limit, so the topics that are read never grow."""
        topics = [f"/read-{index}" for index in range(ROOMS)]
        cursors = [[self._publish(topic) for _ in range(PAGE)][-1]["time"] + 1 for topic in topics]
        polls = [
            _request("GET", f"{topic}/json?poll=1&since={cursor}")
            for topic, cursor in zip(topics, cursors, strict=True)
        ]
        publishes = [_request("POST", f"/written-{index}", wire.CONTENT) for index in range(ROOMS)]
        pages = [_request("GET", f"{topic}/json?poll=1&since=all") for topic in topics]
        return [Workload(32, polls, []), Workload(32, publishes, []), Workload(8, pages, [])]

    def _publish(self, topic):
        return client().post(self._url + topic, content=wire.CONTENT).raise_for_status().json()


def contents(body):
    return [json.loads(line)["message"] for line in body.splitlines()]


@contextmanager
def serve(stage, pool=""):
    port = free_port()
    settings = stage.folder / f"ntfy-{port}.yml"
    with stage.database() as database:
        chosen = {
            "listen-http": f"127.0.0.1:{port}",
            "database-url": database.url + pool,
            "visitor-request-limit-exempt-hosts": "127.0.0.1",
            # A poll counts as a subscription while it lasts, even from an exempt host.
            "visitor-subscription-limit": 10_000,
            "log-level": "warn",
        }
        settings.write_text(json.dumps(chosen), encoding="utf-8")
        command, log = [shutil.which("ntfy"), "serve", "--config", settings], settings.with_suffix(".log")
        with log.open("wb") as output, subprocess.Popen(command, env={}, stderr=output) as process:
            try:
                ntfy = _Ntfy(process, port, database, log)
                wait_until(ntfy.is_ready)
                yield ntfy
            finally:
                process.terminate()
