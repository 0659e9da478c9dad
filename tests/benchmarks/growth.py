"""Whether a long history slows anything: reads, writes, deletion and heartbeats."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.benchmarks import report, wire
from tests.benchmarks.wrk import wrk
from tests.support.builders import Session, make_room
from tests.support.history import fill

OLD_DELIVERIES = 100_000
MOST_SLOWDOWN = 1.3


class _Aged:
    def __init__(self, relay, entries):
        self.relay = relay
        self.room = room = make_room(relay.api, members=1)
        self.author, self.reader = room.session(), room.session(room.members[0])
        self.last = fill(relay.database, self.author, self.reader, entries, OLD_DELIVERIES)
        middle = self.last - entries // 2
        self.requests = {
            "`inbox` poll": wire.poll(self.reader, after=self.last * 2),
            "`pending` poll": wire.poll(self.reader, "pending"),
            "Page": wire.request(room.owner, "GET", f"{room.path}/entries", after=middle),
            "Thread list": wire.request(room.owner, "GET", f"{room.path}/threads", after=middle),
            "Publish": wire.publish(self.author, [self.reader.id]),
        }

    def latency(self, name):
        self.author.show()
        self.reader.show()
        return wrk(self.relay.port, [self.requests[name]], 1, 1)["p50_ms"]


def run(stage, options):
    with stage.relay() as first, stage.relay() as second:
        small, large = _Aged(first, 100_000), _Aged(second, 1_000_000)
        return all([_slowdown(small, large, options.rounds), _deletion(large), _heartbeats(first)])


def _slowdown(small, large, rounds):
    report.heading("Request", "100,000 entries, ms", "A million, ms", "Slowdown", "Target")
    met = []
    for name in small.requests:
        pairs = [(small.latency(name), large.latency(name)) for _ in range(rounds + 1)][1:]
        ratios = [after / before for before, after in pairs]
        met.append(median(ratios) <= MOST_SLOWDOWN)
        times = [f"{median(column):.2f}" for column in zip(*pairs, strict=True)]
        report.row(name, *times, report.spread(ratios, ".2f"), report.verdict(MOST_SLOWDOWN, met[-1]))
    return all(met)


def _deletion(aged):
    room = make_room(aged.relay.api, members=1)
    author, reader = room.session(), room.session(room.members[0])
    requests = [wire.publish(author, [reader.id]), wire.poll(author)]
    with ThreadPoolExecutor() as threads:
        neighbour = threads.submit(wrk, aged.relay.port, requests, 2, 20)
        time.sleep(1)
        began = time.perf_counter()
        aged.room.owner.delete(aged.room.path)
        seconds = time.perf_counter() - began
    slowest = neighbour.result()["max_ms"]
    left = aged.relay.database.value("SELECT count(*) FROM entries WHERE room_id = $1", aged.room.id)
    met = seconds < 5 and slowest < 1000
    print(f"\nDeleting the room of a million entries answered in {seconds * 1000:.0f} ms.")
    print(f"In the next 19 s its purge came down to {left:,} entries.")
    print(report.verdict(f"Meanwhile the slowest request in another room took {slowest:.0f} ms", met))
    return met


def _heartbeats(relay):
    crews = []
    for room in (make_room(relay.api) for _ in range(32)):
        crews.append([Session(room, room.owner) for _ in range(16)])
        room.present(room.owner, crews[-1])
    sizes, beats = [], 0
    for _ in range(3):
        beats += wrk(relay.port, [wire.presence(crew) for crew in crews], 32, 10)["rate"] * 10
        sizes.append(relay.database.value("SELECT pg_total_relation_size('sessions')") // 1024)
    met = sizes[-1] <= sizes[0] * 1.5
    print(f"\nOver {beats:,.0f} heartbeats of 16 sessions, their table and its indexes were")
    print(report.verdict(", then ".join(f"{size} KiB" for size in sizes), met))
    return met
