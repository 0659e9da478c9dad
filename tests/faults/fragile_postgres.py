"""A Postgres for the tests to kill, restart, freeze and fail over. Nothing starts it again but they."""

import shutil
import threading
from contextlib import contextmanager, suppress
from itertools import count
from signal import SIGCONT, SIGKILL, SIGSTOP
from urllib.parse import quote

import psutil

from relay.server.operator.postgres.cluster import Cluster, find_postmaster
from relay.server.operator.postgres.programs import find_programs
from tests.support.postgres import Database, Postgres
from tests.support.waiting import wait_until


class FragilePostgres:
    """Clients reach it through a link to the primary's socket folder, which a failover moves as DNS would."""

    def __init__(self, folder):
        self._folder = folder.resolve()
        self._numbers = count(1)
        self._link = self._folder / "primary"
        self._cluster, self._standby = self._new_cluster(), None
        self.socket = self._link / ".s.PGSQL.5432"
        host = quote(str(self._link), safe="")
        self.server = Postgres(f"postgresql://relay@/postgres?host={host}&port=5432&sslmode=disable")

    def __enter__(self):
        self._cluster.create_if_missing()
        self.start()
        self._point_at(self._cluster)
        return self

    def __exit__(self, *exception):
        if self._standby:
            self._standby.stop()
        self.stop()

    def start(self):
        self._cluster.start(threading.Event())

    def stop(self):
        self._cluster.stop()

    def add_standby(self, *, synchronous=False):
        """Copy the primary, and stream its log to the copy. A commit then waits for a synchronous one."""
        self._standby = standby = self._new_cluster()
        standby.folder.mkdir(mode=0o700)
        standby.account.own(standby.folder)
        major = int((self._cluster.folder / "PG_VERSION").read_text())
        program = find_programs(standby.account, major) / "pg_basebackup"
        options = ("--checkpoint=fast", "--no-sync", "--no-manifest", "--write-recovery-conf")
        source = ("--host", self._link, "--port=5432", "--username=relay")
        done = standby.account.run(program, "--pgdata", standby.folder, *source, *options)
        assert done.returncode == 0, done.stdout
        standby.start(threading.Event())
        primary, wanted = _sql(self._cluster), "sync" if synchronous else "async"
        if synchronous:
            _set(primary, "synchronous_standby_names", "*")
        streams = "SELECT true FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = $1"
        wait_until(lambda: primary.value(streams, wanted), timeout=60)

    def cut_off_standby(self):
        """It has all that was committed until now, and gets nothing more."""
        standby, written = _sql(self._standby), _sql(self._cluster).value("SELECT pg_current_wal_flush_lsn()")
        wait_until(lambda: standby.value("SELECT pg_last_wal_receive_lsn() >= $1", written))
        _set(standby, "primary_conninfo", "")
        wait_until(lambda: not standby.value("SELECT count(*) FROM pg_stat_wal_receiver"))

    def fail_over(self, *, gap=True):
        """Kill the primary and promote the standby. With no gap, the address moves before the kill."""
        if gap:
            self.kill()
        assert _sql(self._standby).value("SELECT pg_promote()")
        self._point_at(self._standby)
        if not gap:
            self.kill()
        shutil.rmtree(self._cluster.folder)
        self._cluster, self._standby = self._standby, None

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

    def _new_cluster(self):
        name = f"postgres-{next(self._numbers)}"
        return Cluster(self._folder / name, self._folder / f"{name}.log", None)

    def _point_at(self, cluster):
        draft = self._link.with_suffix(".new")
        draft.symlink_to(find_postmaster(cluster.folder).socket_folder)
        draft.replace(self._link)

    def _freeze(self):
        postmaster = find_postmaster(self._cluster.folder).process
        # First, so that it starts no backend that the list would miss.
        postmaster.send_signal(SIGSTOP)
        wait_until(lambda: postmaster.status() == psutil.STATUS_STOPPED)
        children = postmaster.children()
        _signal(children, SIGSTOP)
        return [postmaster, *children]


def _sql(cluster):
    return Database(find_postmaster(cluster.folder).url)


def _set(server, name, value):
    server.execute(f"ALTER SYSTEM SET {name} = '{value}'")
    server.execute("SELECT pg_reload_conf()")


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
