"""Two relays on one Postgres carry messages through a seeded series of faults.

Eight writers publish to two rooms, while readers follow their cursors. Workers, relays and Postgres are
killed and restarted, Postgres fails over to a synchronous standby, and connections are cut around `COMMIT`.

`FAULT_SEED` changes the order of faults, and `FAULT_MINUTES` bounds the run.
"""

import os
import socket
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import islice
from random import Random

import psutil
import pytest

from tests.faults.checker import Counts, check
from tests.faults.cutting_proxy import CuttingProxy, Moment, cutting_proxy
from tests.faults.fragile_postgres import FragilePostgres
from tests.faults.traffic import Traffic
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

SEED = int(os.environ.get("FAULT_SEED", "1"))
LONG = os.environ.get("FAULT_MODE") == "long"
MESSAGES, FAULTS, MINUTES = (200_000, 200, 90) if LONG else (10_000, 26, 8)
# A run that is out of time still checks what it has carried, and then fails.
SECONDS = 60 * float(os.environ.get("FAULT_MINUTES", MINUTES))
MESSAGES_BETWEEN_FAULTS = 200
FAILOVER = "failover to a synchronous standby"


@dataclass
class Deployment:
    """The first relay has two workers. The second has one, and reaches Postgres through the proxy."""

    postgres: FragilePostgres
    proxy: CuttingProxy
    relays: list[RelayProcess]
    random: Random

    def kill_worker(self):
        victim = self.random.choice(wait_until(self._both_workers))
        victim.kill()
        wait_until(lambda: (workers := self._both_workers()) and victim not in workers, timeout=60)

    def kill_relay(self, index):
        self.relays[index].kill()
        # Its workers hold the port until the last of them has gone.
        wait_until(lambda: not self._listening(self.relays[index].port))
        self.relays[index].start()

    def kill_postgres(self):
        self.postgres.kill()
        self.postgres.start()

    def restart_postgres(self):
        self.postgres.stop()
        time.sleep(self.random.uniform(0, 0.5))
        self.postgres.start()

    def fail_over(self, traffic):
        self.postgres.add_standby(synchronous=True)
        traffic.wait_for(traffic.acknowledged + MESSAGES_BETWEEN_FAULTS)
        self.postgres.fail_over()

    def restart_relays_in_turn(self):
        for relay in self.relays:
            assert relay.stop() == 0
            relay.start()

    def cut_connections(self, moment):
        self.proxy.cut(moment, times=10)
        wait_until(lambda: self.proxy.cuts_left == 0)

    def _both_workers(self):
        children = psutil.Process(self.relays[0].process.pid).children()
        try:
            workers = [child for child in children if "--multiprocessing-fork" in child.cmdline()]
        except psutil.NoSuchProcess:
            return None
        return workers if len(workers) == 2 else None

    @staticmethod
    def _listening(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def faults(self, traffic):
        """Each fault's name and the function that causes it and repairs it, in the seed's order, for ever."""
        faults = [
            *[("kill -9 of a worker", self.kill_worker)] * 3,
            *[("kill -9 of a relay", partial(self.kill_relay, index)) for index in (0, 1, 1)],
            *[("kill -9 of Postgres", self.kill_postgres)] * 4,
            *[("Postgres restart", self.restart_postgres)] * 3,
            *[(FAILOVER, partial(self.fail_over, traffic))] * 2,
            *[("rolling restart", self.restart_relays_in_turn)] * 2,
            *[(f"cuts {moment.value}", partial(self.cut_connections, moment)) for moment in Moment] * 3,
        ]
        while True:
            self.random.shuffle(faults)
            yield from faults


@pytest.fixture
def deployment(scratch, fragile_postgres, database):
    # A killed relay leaves its temporary files behind.
    relay = partial(RelayProcess, scratch, database, TMPDIR=scratch)
    with (
        cutting_proxy(fragile_postgres.socket) as proxy,
        relay(workers=2) as first,
        relay(RELAY_DATABASE_URL=proxy.url_of(database)) as second,
    ):
        yield Deployment(fragile_postgres, proxy, [first, second], Random(SEED))


def listed(counts):
    return ", ".join(f"{name} {number}" for name, number in sorted(counts.items()))


@pytest.mark.timeout(SECONDS + 600)
def test_no_message_is_lost_duplicated_reordered_or_skipped(deployment, record_property):
    record_property("seed", SEED)
    caused, deadline = Counter(), time.monotonic() + SECONDS
    with Traffic(deployment.relays, SEED, most_per_writer=2 * MESSAGES) as traffic:
        traffic.wait_for(MESSAGES_BETWEEN_FAULTS)
        for name, cause in islice(deployment.faults(traffic), FAULTS):
            cause()
            caused[name] += 1
            share = MESSAGES * caused.total() // FAULTS
            traffic.wait_for(max(share, traffic.acknowledged + MESSAGES_BETWEEN_FAULTS))
            print(f"{caused.total()} faults, {traffic.acknowledged} acknowledged: {name}", flush=True)
            if time.monotonic() > deadline:
                break
        traffic.finish()

    counts, database = check(*traffic.histories), deployment.relays[0].database
    record_property(f"{caused.total()} faults", listed(caused))
    record_property("retries", listed(traffic.retries))
    record_property("messages", ", ".join(f"{name} {number}" for name, number in counts._asdict().items()))
    assert counts == Counts(acknowledged=counts.acknowledged)
    assert traffic.retries["503"] and traffic.retries["broken connection"], "the faults met no traffic"
    assert database.value("SELECT count(*) FROM entries") == counts.acknowledged
    assert database.value("SELECT forks FROM timeline") == caused[FAILOVER]
    assert caused.total() == FAULTS and counts.acknowledged >= MESSAGES, "the run was out of time"
