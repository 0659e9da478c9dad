"""Each workload's rate as a share of the floor's, in interleaved rounds."""

from statistics import median

from tests.benchmarks import report, wire
from tests.benchmarks.stage import floor
from tests.benchmarks.wrk import wrk
from tests.support.builders import Session, make_room


def _sessions(room, machine, count):
    sessions = [Session(room, machine) for _ in range(count)]
    room.present(machine, sessions)
    return sessions


def _workloads(api):
    """Each is its name, connections, least share and requests. Also every machine's sessions, to renew."""
    rooms = [make_room(api, members=1) for _ in range(32)]
    crews = [_sessions(room, room.owner, 16) for room in rooms]
    readers = [room.session(room.members[0]) for room in rooms]
    hall = make_room(api, members=1)
    crowd = [_sessions(hall, machine, 128) for machine in (hall.owner, *hall.members)]
    publishes = [wire.publish(crew[0], [reader.id]) for crew, reader in zip(crews, readers, strict=True)]
    for _ in range(60):
        crews[1][0].publish(wire.CONTENT, ping=[readers[1]])
    page = wire.request(rooms[1].owner, "GET", f"{rooms[1].path}/entries", limit=50)
    return [
        ("Empty `inbox` poll, 32 rooms", 32, 0.70, [wire.poll(crew[1]) for crew in crews]),
        ("Publish 500 bytes with one ping, 32 rooms", 32, 0.30, publishes),
        ("The same in one room", 32, 0.15, publishes[:1]),
        ("Presence refresh of 16 sessions", 32, 0.35, [wire.presence(crew) for crew in crews]),
        ("Page of 50 entries", 8, 0.25, [page]),
        ("Publish that pings 255 sessions", 2, 0.04, [wire.publish(crowd[0][0], "all")]),
    ], [*crews, *crowd, *([reader] for reader in readers)]


def run(stage, options):
    with stage.relay() as relay, floor(relay.database) as floor_port:
        workloads, shown = _workloads(relay.api)
        baseline = [wire.request(each[0].machine, "GET", f"/rooms/{each[0].room.id}") for each in shown[:32]]
        floors, rates = [], {name: [] for name, *_ in workloads}
        # The first round warms up, and is left out.
        for seconds in [1] + [options.seconds] * options.rounds:
            floors.append(wrk(floor_port, baseline, 32, seconds)["rate"])
            for name, connections, _, requests in workloads:
                for sessions in shown:
                    sessions[0].room.present(sessions[0].machine, sessions, lease_seconds=90)
                rates[name].append(wrk(relay.port, requests, connections, seconds)["rate"])
    report.heading("Workload", "Connections", "Requests a second", "Share of the floor", "Target")
    report.row("The floor", 32, report.spread(floors[1:], ",.0f"), "", "")
    met = []
    for name, connections, least, _ in workloads:
        shares = [rate / base for rate, base in zip(rates[name][1:], floors[1:], strict=True)]
        met.append(median(shares) >= least)
        figures = report.spread(rates[name][1:], ",.0f"), report.spread(shares, ".2f")
        report.row(name, connections, *figures, report.verdict(f"{least:.2f}", met[-1]))
    return all(met)
