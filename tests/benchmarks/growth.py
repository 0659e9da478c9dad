"""Whether a long history slows anything: reads, writes, deletion and heartbeats. And a large round.

Each room has a session with 100,000 old deliveries. In the large room that session polls, and in the small
one a session with none. Times are medians on one connection.
"""

import time
from statistics import median

from relay.server.participants import replies
from relay.server.participants.schemas import Reply
from relay.server.platform.secret_hash import digest
from tests.benchmarks import report, wire
from tests.benchmarks.wrk import wrk
from tests.support.builders import Session, make_room
from tests.support.history import fill, repeat, wait_for_jobs
from tests.support.participants import Actor
from tests.support.rounds import Round
from tests.support.work_done import GROWING, work_done

OLD_DELIVERIES = 100_000
MOST_SLOWDOWN = 1.3


class _Aged:
    def __init__(self, relay, entries, *, old_reader):
        self.relay = relay
        self.room = room = make_room(relay.api, members=1)
        self.author, self.reader = room.session(), room.session(room.members[0])
        # The index of words is built several times faster at the end than row by row.
        index = relay.database.value("SELECT pg_get_indexdef('entries_by_words'::regclass)")
        relay.database.execute("DROP INDEX entries_by_words")
        self.last = fill(relay.database, self.author, self.reader, entries, OLD_DELIVERIES, paired=True)
        relay.database.execute(f"SET maintenance_work_mem = '256MB'; {index}")
        relay.database.execute("CHECKPOINT")
        poller = self.reader if old_reader else self.author
        middle = self.last - entries // 2
        self.requests = {
            "`inbox` poll": wire.poll(poller, after=self.last),
            "`pending` poll": wire.poll(poller, "pending"),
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
        small, large = _Aged(first, 100_000, old_reader=False), _Aged(second, 1_000_000, old_reader=True)
        met = [_slowdown(small, large, min(options.rounds, 3)), _search(large), _deletion(large)]
        return all([*met, _heartbeats(first), _unread(first), _rounds(first)])


def _slowdown(small, large, rounds):
    """The small room's polls are by a session with no deliveries, so that the old ones count too."""
    report.heading("Request", "100,000 entries, ms", "A million, ms", "Slowdown", "Target")
    met = []
    for name in small.requests:
        pairs = [(small.latency(name), large.latency(name)) for _ in range(rounds + 1)][1:]
        ratios = [after / before for before, after in pairs]
        met.append(median(ratios) <= MOST_SLOWDOWN)
        times = [f"{median(column):.2f}" for column in zip(*pairs, strict=True)]
        report.row(name, *times, report.spread(ratios, ".2f"), report.verdict(MOST_SLOWDOWN, met[-1]))
    return all(met)


def _search(aged):
    day_ms, now = 86_400_000, int(time.time() * 1000)
    searches = {
        "A word in every entry": {"q": "build"},
        "A rare word": {"q": "w20000"},
        "A word in none": {"q": "absent"},
        "Two words that seldom meet": {"q": "w300 w400"},
        "A frequent phrase": {"q": '"w1 w2"'},
        "A rare phrase of common words": {"q": '"w1 w2 w3 w4"'},
        "An absent phrase of common words": {"q": '"w1 build"'},
        "A common word, by an author who wrote nothing": {"q": "build", "author": "reviewer"},
        "A common word, on one day a week ago": {
            "q": "build",
            "since": now - 8 * day_ms,
            "until": now - 7 * day_ms,
        },
    }
    print()
    report.heading("Search of a million entries", "p50, ms", "Target")
    met = []
    for name, query in searches.items():
        request = wire.request(aged.room.owner, "GET", f"{aged.room.relay_path}/search", **query)
        p50 = wrk(aged.relay.port, [request], 1, 1)["p50_ms"]
        met.append(p50 < 50)
        report.row(name, f"{p50:.1f}", report.verdict(50, met[-1]))
    return all(met)


def _unread(relay):
    """For a name that left a post and a ping unread, and has only posted since."""

    def latencies(entries):
        room = make_room(relay.api)
        ann, author = Actor(room, "ann"), room.session()
        author.publish(), author.publish(ping=[ann.id])
        repeat(relay.database, room, ann.do("post"), entries)
        ann.unread()
        wait_for_jobs(relay.database, room)
        paths = ["/relay/v1/participants", f"{ann.path}/unread", f"{ann.path}/unread-threads"]
        return [wrk(relay.port, [wire.request(ann.machine, "GET", path)], 1, 1)["p50_ms"] for path in paths]

    pairs = zip(latencies(10_000), latencies(100_000), strict=True)
    print()
    report.heading("With an old post unread", "10,000 entries, ms", "100,000, ms", "Slowdown", "Target")
    names = ["The counts of `status`", "A page of `read`", "The console's counts"]
    met = [report.slowdown(name, [pair], MOST_SLOWDOWN) for name, pair in zip(names, pairs, strict=True)]
    return all(met)


def _rounds(relay):
    def each_members_share(size):
        room = make_room(relay.api, members=2)
        members = [Session(room, room.members[at % 2], title=f"m{at:03}") for at in range(size)]
        for at, machine in enumerate(room.members):
            room.present(machine, members[at::2])
        answer = Reply(entry_id=Round(room.session(), *members).id, content="Postgres.")
        answers = [
            lambda db, who=each: replies.reply(db, digest(who.machine.token), room.id, who.id, answer)
            for each in members
        ]
        work = work_done(relay.database, *answers, tables=(*GROWING, "sessions"))
        return {name: count / size for name, count in work.items()}

    shares = [each_members_share(size) for size in (8, 32, 255)]
    print()
    report.heading("Answering and closing a sealed round, for each member", "Of 8", "32", "255", "Target")
    met = []
    for name in ("statements", "rows", "bytes"):
        met.append(shares[-1][name] <= shares[0][name] * MOST_SLOWDOWN)
        figures = (f"{each[name]:,.0f}" for each in shares)
        report.row(name.capitalize(), *figures, report.verdict(f"{MOST_SLOWDOWN} times", met[-1]))
    return all(met)


def _deletion(aged):
    room = make_room(aged.relay.api, members=1)
    author, reader = room.session(), room.session(room.members[0])
    requests = [wire.publish(author, [reader.id]), wire.poll(author)]
    began = time.perf_counter()
    aged.room.owner.delete(aged.room.path)
    answered, loads, remains = time.perf_counter() - began, [], True
    while remains and len(loads) < 60:
        author.show()
        loads.append(wrk(aged.relay.port, requests, 2, 5))
        remains = aged.relay.database.value("SELECT count(*) FROM rooms WHERE room_id = $1", aged.room.id)
    p99, slowest = (max(load[key] for load in loads) for key in ("p99_ms", "max_ms"))
    met = answered < 5 and not remains and p99 < 100
    print(f"\nDeleting the room of a million entries answered in {answered * 1000:.0f} ms.")
    print(f"It was {'not yet ' if remains else ''}purged within {len(loads) * 5} s.")
    print(report.verdict(f"Meanwhile another room had p99 {p99:.0f} ms, and at most {slowest:.0f} ms", met))
    return met


def _heartbeats(relay):
    crews = []
    for room in (make_room(relay.api) for _ in range(32)):
        crews.append([Session(room, room.owner) for _ in range(16)])
        room.present(room.owner, crews[-1])
    sizes, beats = [], 0
    for _ in range(3):
        beats += wrk(relay.port, [wire.presence(crew) for crew in crews], 32, 4)["rate"] * 4
        sizes.append(relay.database.value("SELECT pg_total_relation_size('sessions')") // 1024)
    met = sizes[-1] <= sizes[0] * 1.5
    print(f"\nOver {beats:,.0f} heartbeats of 16 sessions, their table and its indexes were")
    print(report.verdict(", then ".join(f"{size} KiB" for size in sizes), met))
    return met
