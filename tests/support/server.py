"""A real `relay serve` process on a loopback port."""

import atexit
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from itertools import cycle, islice

import httpx

from tests.support.api import Api, client

# Below those that a system gives out by itself, to a connection or for port 0.
_PORTS = range(20_000, 32_000)
_BLOCK = 400


@cache
def _own_ports():
    """A block of them for this process alone, which says so by holding the first."""
    for first in _PORTS[::_BLOCK]:
        with suppress(OSError):
            atexit.register(socket.create_server(("127.0.0.1", first)).close)
            return cycle(range(first + 1, first + _BLOCK))
    raise RuntimeError(f"Every block of ports in {_PORTS} is taken.")


def free_port():
    """It stays free while its server starts or restarts, whatever other tests do meanwhile."""
    for port in islice(_own_ports(), _BLOCK):
        with suppress(OSError), socket.socket() as trial:
            trial.bind(("127.0.0.1", port))
            return port
    raise RuntimeError("All of this process's ports are in use.")


def clean_environment(**settings):
    """This process's environment with `settings` in place of the developer's own. `None` means unset."""
    inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith(("RELAY_", "ROOMS_"))}
    return {name: str(value) for name, value in (inherited | settings).items() if value is not None}


class RelayProcess:
    """`python -m relay serve`, run in `folder`, which also holds its data and its output.

    Settings are given by their environment names, and `None` unsets a default. With no `database` and no
    `RELAY_DATABASE_URL` the relay runs its private Postgres. With both, the relay connects through the URL
    (a pooler's, say) while the test's own SQL goes straight to `database`.

        with RelayProcess(scratch, postgres.create_database(), workers=2, RELAY_RATE_LIMIT=5) as relay:
            relay.api.request("GET", "/healthz")
    """

    def __init__(self, folder, database=None, *, workers=1, port=None, **settings):
        self.folder = folder
        self.database = database
        self.workers = workers
        self.options = []
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {
            "RELAY_ADMIN_TOKEN": secrets.token_urlsafe(32),
            "RELAY_DATABASE_URL": database.url if database else None,
            "RELAY_DATA_DIR": folder / "data",
            "RELAY_RATE_LIMIT": 0,
            "RELAY_WEBHOOK_ALLOW": "127.0.0.1",
        } | settings
        self.admin_token = self.settings["RELAY_ADMIN_TOKEN"]
        self.api = Api(self.url, self.admin_token)
        self.log = folder / f"relay-{self.port}.log"
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def output(self):
        """All that the relay has written to stdout and stderr, across restarts."""
        return self.log.read_text(encoding="utf-8")

    def launch(self):
        """Start the process without waiting for it, as for a start that should fail."""
        options = ["--port", str(self.port), "--workers", str(self.workers), *self.options]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "relay", "serve", *options],
                cwd=self.folder,
                env=clean_environment(PYTHONUNBUFFERED=1, **self.settings),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        return self

    def start(self):
        """Start, or start again on the same port, and wait until the relay is ready."""
        return self.launch().wait_until_ready()

    def wait_until_ready(self, timeout=90):
        deadline = time.monotonic() + timeout
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client().get(f"{self.url}/readyz", timeout=5).status_code == 200:
                    return self
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"The relay did not become ready. Its output:\n{self.output()}")

    def stop(self, timeout=30):
        """Send SIGTERM and return the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise

    def kill(self):
        """End the relay and its workers with no chance to clean up, as a crash does."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def restart(self):
        self.stop()
        return self.start()
