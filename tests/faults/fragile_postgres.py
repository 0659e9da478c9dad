"""A Postgres for the tests to kill, restart and freeze. Nothing starts it again but they."""

import threading
from contextlib import contextmanager, suppress
from signal import SIGCONT, SIGKILL, SIGSTOP

import psutil

from relay.db.cluster import Cluster, find_postmaster
from tests.support.postgres import Postgres
from tests.support.waiting import wait_until


class FragilePostgres:
    def __init__(self, folder):
        self._cluster = Cluster(folder.resolve() / "postgres", folder / "postgres.log", None)

    def __enter__(self):
        self._cluster.create_if_missing()
        self.server = Postgres(self.start())
        self.socket = find_postmaster(self._cluster.folder).socket_folder / ".s.PGSQL.5432"
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        return self._cluster.start(threading.Event())

    def stop(self):
        self._cluster.stop()

    def kill(self):
        """End every process at one instant, so that none finishes what it was doing."""
        _signal(self._freeze(), SIGKILL)
        wait_until(lambda: not self._cluster.is_running())

    @contextmanager
    def frozen(self):
        processes = self._freeze()
        try:
            yield
        finally:
            _signal(processes, SIGCONT)

    def _freeze(self):
        postmaster = find_postmaster(self._cluster.folder).process
        # First, so that it starts no backend that the list would miss.
        postmaster.send_signal(SIGSTOP)
        wait_until(lambda: postmaster.status() == psutil.STATUS_STOPPED)
        children = postmaster.children()
        _signal(children, SIGSTOP)
        return [postmaster, *children]


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
