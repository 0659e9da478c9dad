"""Five participants, one for each interface, read and write while they are killed, cancelled and cut off."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import cycle
from random import Random

import pytest

from tests.faults.accounts import wrongs
from tests.faults.cutting_proxy import Moment, cutting_proxy
from tests.faults.test_nothing_is_lost import LONG, SECONDS, SEED, Deployment, listed
from tests.faults.users.model import OverHttp, ThroughBridge
from tests.faults.users.program import Program
from tests.faults.users.responder import Responder
from tests.faults.users.shell import Shell
from tests.support.builders import make_room
from tests.support.server import RelayProcess

# How often each user goes through its episodes.
TIMES = 20 if LONG else 1
TURNS_BETWEEN_WORKERS = 40


@pytest.fixture
def deployment(scratch, fragile_postgres, database):
    with cutting_proxy(fragile_postgres.socket) as proxy:
        settings = {"TMPDIR": scratch, "RELAY_DATABASE_URL": proxy.url_of(database)}
        with RelayProcess(scratch, database, workers=2, **settings) as relay:
            yield Deployment(fragile_postgres, proxy, [relay], Random(SEED))


def play(user, deadline):
    """Whether it had the time to finish."""
    return all(time.monotonic() < deadline for _ in user.play(TIMES))


def trouble_the_relay(deployment, playing):
    caused, moments = Counter(), cycle(deployment.random.sample(list(Moment), len(Moment)))
    turn = TURNS_BETWEEN_WORKERS - 5
    while wait(playing, timeout=deployment.random.uniform(0.5, 1.5)).not_done:
        if (turn := turn + 1) % TURNS_BETWEEN_WORKERS:
            deployment.proxy.cut(next(moments))
            wait(playing, timeout=0.3)
            caused["database cut"] += not deployment.proxy.cuts_left
            # Left armed, it would meet every slow command, and none would get as far as its own fault.
            deployment.proxy.cut(None, times=0)
        else:
            deployment.kill_worker()
            caused["worker killed"] += 1
    return caused


@pytest.mark.timeout(SECONDS + 600)
def test_every_ping_is_shown_or_unread_every_question_listed_and_every_write_stored_once(
    deployment, scratch, record_property
):
    (relay,) = deployment.relays
    room, deadline = make_room(relay.api), time.monotonic() + SECONDS
    with ThreadPoolExecutor(5) as threads, ExitStack() as stack:
        kinds = (Shell, Program, OverHttp, ThroughBridge, Responder)
        users = [kind(relay, room, scratch, SEED, stack) for kind in kinds]
        playing = [threads.submit(play, user, deadline) for user in users]
        caused = trouble_the_relay(deployment, playing)
        finished = [each.result() for each in playing]
        for user in users:
            with user.me.patiently(60), user.peer.patiently(60):
                user.bury_the_owed()
                user.settle()

    accounts = [user.account for user in users]
    faults = sum((user.faults for user in users), caused)
    totals = {
        "pings": sum(len(each.pinged) for each in accounts),
        "owed": sum(len(each.owed) for each in accounts),
        "writes": sum(each.meant.total() for each in accounts),
    }
    record_property(f"participants, seed {SEED}", f"{listed(totals)}; {listed(faults)}")
    found = [wrong for each in accounts for wrong in wrongs(each)]
    assert not found, "\n".join(found)
    assert all(user.faults.total() and user.account.shown for user in users), "the faults met no traffic"
    assert all(finished), "the run was out of time"
