"""What a quiet tenant notices while another does each costly thing, on one worker.

Each kind of noise gets a new relay, and lasts 10 s or until it is done. The quiet tenant polls 50 times a
second. Twice a second it also loads a console page, and opens a round with a deadline of 1 s. Its calls are
timed from when they were due.
"""

import asyncio
import json
import os
import random
import socket
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import Event, get_context

import uvloop

from tests.benchmarks import report, wire
from tests.benchmarks.line import Line
from tests.benchmarks.stage import megabytes
from tests.support.builders import Session, make_room
from tests.support.history import wait_until_indexed
from tests.support.rounds import Round
from tests.support.tenants import Tenant
from tests.support.waiting import wait_until

SECONDS = 10
CALLERS = 16
POLL_MS, SLOWDOWN, LATE_MS, STREAMS_MB = 100, 3, 2000, 100

_enough = Event()


def _chinese(seed):
    return "".join(map(chr, random.Random(seed).choices(range(0x4E00, 0x5C00), k=21_800)))


async def _watch(port, poll, page, opening, round_path):
    """Calls are made on a fixed schedule and timed from when they were due, so queueing counts."""
    line, seen = Line(port), {"poll": [], "page": [], "late": []}

    async def answer(request):
        status, _, body = await asyncio.wait_for(line.send(request), 15)
        assert status == 200, status
        return json.loads(body)

    async def timed(request, due):
        await answer(request)
        return time.time() - due

    async def lateness():
        round = await answer(opening)
        waiting = round_path.replace(b"ROUND", b"%d" % round["round_id"])
        while "outcome" not in round:
            round = await answer(waiting)
        return time.time() - round["deadline_at"] / 1000

    async def note(name, measuring):
        try:
            seen[name].append(await asyncio.wait_for(measuring, 30) * 1000)
        except (AssertionError, OSError, EOFError):
            seen[name].append(float("inf"))

    began, tick = time.time(), 0
    async with asyncio.TaskGroup() as tasks:
        while not _enough.is_set():
            due = began + (tick := tick + 1) / 50
            await asyncio.sleep(max(0, due - time.time()))
            tasks.create_task(note("poll", timed(poll, due)))
            if tick % 25 == 0:
                tasks.create_task(note("page", timed(page, due)))
                tasks.create_task(note("late", lateness()))
    line.close()
    return seen


def _watch_apart(*arguments):
    return uvloop.run(_watch(*arguments))


def _quiet_requests(relay):
    room = Tenant(relay.api).room()
    convener, *members = (room.standing(name) for name in ("lead", "first", "second"))
    idle = room.standing("idle")
    for _ in range(30):
        convener.publish(f"**Note.** {wire.CONTENT}")
    room.owner.get(f"{room.relay_path}/rendered")
    opening = Round(convener, *members).body | {"deadline_seconds": 1}
    return (
        wire.poll(idle),
        wire.request(room.owner, "GET", f"{room.relay_path}/rendered", order="oldest", limit=30),
        wire.request(room.owner, "POST", f"{room.relay_path}/rounds", opening),
        wire.request(room.owner, "GET", f"{room.relay_path}/rounds/ROUND", headers=["Prefer: wait=10"]),
    )


def _repeat(relay, requests, expected=(200, 503)):
    """Each request is sent again as soon as it is answered, or when `Retry-After` allows."""

    async def keep_sending(request):
        line, until, statuses = Line(relay.port), time.monotonic() + SECONDS, []
        while time.monotonic() < until:
            statuses.append((await line.send(request))[0])
            await asyncio.sleep(statuses[-1] == 503)
        line.close()
        return statuses

    async def send_all():
        return [status for each in await asyncio.gather(*map(keep_sending, requests)) for status in each]

    statuses = uvloop.run(send_all())
    assert set(statuses) <= set(expected) and expected[0] in statuses, set(statuses)
    return f"{statuses.count(200)} answered, {statuses.count(503)} refused"


# Each of these prepares, and then gives what the noisy tenant does. That says how it went.


@contextmanager
def _nothing(relay, tenant):
    yield lambda: ""


@contextmanager
def _sealed_round(relay, tenant):
    room = tenant.room(members=2)
    convener, members = room.standing("lead"), []
    for machine in room.members:
        members += (crew := [Session(room, machine) for _ in range(127)])
        room.present(machine, crew, lease_seconds=90)
    round = Round(convener, *members)
    answers = [
        {
            "session_id": member.id,
            "publication": {"kind": "coordination", "content": _chinese(seed), "reply_to": round.id},
        }
        for seed, member in enumerate(members)
    ]
    requests = [
        wire.request(member.machine, "POST", f"{room.path}/entries", answer)
        for member, answer in zip(members, answers, strict=True)
    ]

    async def answer():
        line = Line(relay.port)
        for request in requests:
            assert (await line.send(request))[0] == 200
        line.close()

    def act():
        uvloop.run(answer())
        began = time.monotonic()
        while "outcome" not in (closed := round.wait()):
            assert time.monotonic() < began + 60
        assert closed["outcome"] == "complete"
        took = time.monotonic() - began
        wait_until_indexed(relay.database, room, timeout=600)
        return f"closed in {took:.1f} s, indexed in {time.monotonic() - began:.0f} s"

    yield act


def _reading(content, entries, path, **query):
    @contextmanager
    def prepare(relay, tenant):
        room = tenant.room()
        author = room.standing("author")
        for _ in range(entries):
            author.publish(content)
        wait_until_indexed(relay.database, room)
        yield partial(
            _repeat, relay, [wire.request(room.owner, "GET", f"{room.relay_path}/{path}", **query)] * CALLERS
        )

    return prepare


@contextmanager
def _long_publishes(relay, tenant):
    rooms = [tenant.room() for _ in range(4)]
    requests = [wire.publish(room.standing("author"), [], _chinese(0)) for room in rooms]
    yield partial(_repeat, relay, requests)


@contextmanager
def _slow_requests(relay, tenant):
    """Its rooms are locked from outside, so that each publish holds a connection until it times out."""
    owner = tenant.machine()
    authors = [make_room(relay.api, owner=owner).standing("author") for _ in range(CALLERS)]
    with relay.database.transaction() as execute:
        execute(f"SELECT FROM rooms WHERE tenant_id = '{tenant.id}' FOR UPDATE")
        yield partial(_repeat, relay, [wire.publish(each, []) for each in authors] * 2, expected=[503])


@contextmanager
def _open_rounds(relay, tenant):
    room = tenant.room(members=2)
    convener = room.standing("lead")
    members = [room.standing(f"member {index}", machine) for index, machine in enumerate(room.members)]
    for _ in range(300):
        Round(convener, *members)

    def act():
        began, (leaving, removed) = time.monotonic(), room.members
        room.remove(leaving, by=leaving)
        room.remove(removed)
        took = time.monotonic() - began
        still_open = "SELECT count(*) FROM revisions WHERE room_id = $1 AND closed_at IS NULL"
        wait_until(lambda: not relay.database.value(still_open, room.id), timeout=120)
        return f"both out in {took:.1f} s, all closed in {time.monotonic() - began:.0f} s"

    yield act


@contextmanager
def _stalled_streams(relay, tenant):
    room = tenant.room(members=10)
    publish = wire.publish(room.standing("author"), [], "x" * 65_000)

    async def flood():
        line, peak, until = Line(relay.port), 0, time.monotonic() + 2 * SECONDS
        while time.monotonic() < until:
            assert (await line.send(publish))[0] in (200, 503)
            await asyncio.sleep(0.05)
            peak = max(peak, megabytes(relay))
        line.close()
        return peak

    with ExitStack() as streams:
        before = megabytes(relay)
        for machine in room.members * 30:
            stream = streams.enter_context(socket.socket())
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            stream.connect(("127.0.0.1", relay.port))
            stream.sendall(wire.request(machine, "GET", f"{room.relay_path}/events"))
            assert stream.recv(12) == b"HTTP/1.1 200"

        def act():
            grown = uvloop.run(flood()) - before
            return report.verdict(f"the worker grew by {grown:.0f} MB", grown <= STREAMS_MB)

        yield act


NOISES = {
    "Nothing": _nothing,
    "Views 90 `>` and thousands of short lines": _reading(">" * 90 + " a\n" + "a\n" * 32_000, 4, "rendered"),
    "Searches long dashed lines for `a.b` 125 times over": _reading(
        "-" * 65_000 + " a.b", 5, "search", q="a.b " * 125
    ),
    "Searches for phrases of common words": _reading(
        "a b " * 2000, 300, "search", q=" or ".join(f'"{"a b " * count}b"' for count in range(1, 13))
    ),
    "Publishes 64 KB of Chinese in four rooms": _long_publishes,
    "Sends 32 requests that wait for locks": _slow_requests,
    "Two members with 300 open rounds leave and are removed": _open_rounds,
    "Opens 300 event streams that stop reading": _stalled_streams,
    "A sealed round of 254 answers, each 64 KB of Chinese": _sealed_round,
}


def _measure(stage, noise):
    """On a new relay, so that no row inherits another's jobs or memory."""
    with stage.relay() as relay:
        requests = _quiet_requests(relay)
        _enough.clear()
        # The quiet tenant has a process of its own, so that making the noise does not slow its clock.
        with noise(relay, Tenant(relay.api)) as act, ProcessPoolExecutor(1, get_context("fork")) as apart:
            watching, until = apart.submit(_watch_apart, relay.port, *requests), time.monotonic() + SECONDS
            try:
                outcome = act()
                time.sleep(max(0, until - time.monotonic()))
            finally:
                _enough.set()
            return watching.result(), outcome


def run(stage, options):
    report.heading(
        "The other tenant", "Poll p99, ms", "Slowest page, ms", "Latest close, ms", "Load", "How it went"
    )
    limit, met = None, []
    for name, noise in NOISES.items():
        seen, outcome = _measure(stage, noise)
        p99, late = report.percentile(seen["poll"], 0.99), max(seen["late"])
        limit = limit or max(POLL_MS, SLOWDOWN * p99)
        # A call that failed counts as endless.
        quick, prompt = p99 < limit and max(seen["poll"]) < float("inf"), late <= LATE_MS
        figures = report.verdict(f"{p99:,.0f}", quick), f"{max(seen['page']):,.0f}"
        report.row(
            name, *figures, report.verdict(f"{late:,.0f}", prompt), f"{os.getloadavg()[0]:.1f}", outcome
        )
        met.append(quick and prompt and "MISSED" not in outcome)
    print(f"\nThe targets are a poll p99 under {limit:.0f} ms, and a close within {LATE_MS:,} ms.")
    return all(met)
