"""Running the app in this process, or in several."""

import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from functools import partial
from multiprocessing.process import BaseProcess

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from relay.server.app import create_app
from relay.server.operator.serve.listen_socket import entrances
from relay.server.operator.serve.tls import Entrance
from relay.server.platform.db import disk
from relay.server.platform.http.connection import SERVER_OPTIONS
from relay.server.platform.http.metrics import FOLDER_VARIABLE
from relay.server.settings import Settings
from relay.shared import lan_file
from relay.shared.errors import CommandError
from relay.shared.signals import on_stop_signal

_DID_NOT_START = "A worker could not start. The log above says why."


def run_workers(settings: Settings, listeners: list[socket.socket], count: int, *, private: bool) -> None:
    """Serve until a stop signal, then finish the requests in hand. `private` is for our own Postgres."""
    app, options = partial(_worker_app, settings, private), dict(SERVER_OPTIONS)
    if settings.fingerprint:
        options["http"] = partial(Entrance, settings.data_dir / lan_file.CERTIFICATE)
    config = uvicorn.Config(app, factory=True, workers=count, **options)
    sockets = [each for listener in listeners for each in entrances(listener)]
    if count == 1:
        _run_here(config, sockets)
    else:
        with tempfile.TemporaryDirectory(prefix="relay-metrics-") as folder:
            os.environ[FOLDER_VARIABLE] = folder
            _supervise(config, sockets)


def _run_here(config: uvicorn.Config, sockets: list[socket.socket]) -> None:
    server = uvicorn.Server(config)
    on_stop_signal(lambda: setattr(server, "should_exit", True))
    try:
        server.run(sockets)
    except SystemExit:
        raise CommandError(_DID_NOT_START) from None


def _supervise(config: uvicorn.Config, sockets: list[socket.socket]) -> None:
    hangup = signal.getsignal(signal.SIGHUP)
    supervisor = Multiprocess(config, sockets)
    signal.signal(signal.SIGHUP, hangup)
    on_stop_signal(lambda: supervisor.signal_queue.append(signal.SIGTERM))
    supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise CommandError(_DID_NOT_START)


def _worker_app(settings: Settings, private: bool) -> ASGIApp:
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=(parent,), name="parent-watcher", daemon=True).start()
    if private:
        disk.guard(settings.data_dir)
    return create_app(settings)


def _stop_after(parent: BaseProcess) -> None:
    """The worker of a killed relay would otherwise keep its port from the next one."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
