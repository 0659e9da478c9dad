"""What idle waiters cost, and how soon an entry reaches a reader on another worker."""

import asyncio
import time
from statistics import median

import psutil
import uvloop

from tests.benchmarks import report, wire
from tests.benchmarks.line import Line
from tests.benchmarks.stage import megabytes
from tests.support.builders import Session, make_room
from tests.support.server import RelayProcess

WAITERS = 5000
_WAIT = ["Prefer: wait=60"]


def _stream(session):
    return wire.request(session.machine, "GET", f"{session.room.relay_path}/events")


async def _open(port, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(request)
    return reader, writer


async def _idle(relay, crews):
    """Half hold an inbox and half a stream. In the end each is pinged, to show that it was still waiting."""
    waiting, line, began = [], Line(relay.port), time.perf_counter()
    for crew in crews:
        for index, session in enumerate(crew[1:]):
            request = _stream(session) if index % 2 else wire.poll(session, headers=_WAIT)
            waiting.append(await _open(relay.port, request))
        # This queues behind them. Waiters that come faster than they are seated get 503, as in any overload.
        assert (await line.send(wire.poll(crew[0], headers=["Prefer: wait=0"])))[0] == 200
    print(f"The worker seats {len(waiting) / (time.perf_counter() - began):,.0f} waiters a second.")
    worker = psutil.Process(relay.process.pid)
    worker.cpu_percent()
    await asyncio.sleep(25)
    memory, cpu = megabytes(relay), worker.cpu_percent()
    for index, crew in enumerate(crews):
        await line.send(wire.publish(crew[0], "all", "Wake up."))
        for reader, writer in waiting[index * (len(crew) - 1) :][: len(crew) - 1]:
            await asyncio.wait_for(reader.readuntil(b"Wake up."), 10)
            writer.close()
    line.close()
    print(
        report.verdict(
            f"{len(waiting):,} idle waiters: {memory:.0f} MB and {cpu:.0f}% of a core", memory < 400
        )
    )
    return memory < 400


async def _delays(writing, reading, author, reader, rounds):
    line, publish = Line(writing.port), wire.publish(author, [reader.id])

    async def timed(arrival=None):
        await asyncio.sleep(0.005)
        began = time.perf_counter()
        sending = asyncio.create_task(line.send(publish))
        await (arrival or sending)
        elapsed = (time.perf_counter() - began) * 1000
        assert (await sending)[0] == 200
        return elapsed

    plain, pushed = [], []
    for _ in range(rounds):
        plain.append(median([await timed() for _ in range(200)]))
        stream, writer = await _open(reading.port, _stream(reader))
        await stream.readuntil(b"\n\n")
        await asyncio.sleep(0.2)
        pushed.append(median([await timed(stream.readuntil(b"}\n\n")) for _ in range(200)]))
        writer.close()
    line.close()
    ratios = [after / before for before, after in zip(plain, pushed, strict=True)]
    print(f"A plain publish takes {median(plain):.2f} ms, and reaches the reader in {median(pushed):.2f}.")
    print(report.verdict(f"That is {report.spread(ratios, '.2f')} times as long", median(ratios) <= 2))
    return median(ratios) <= 2


def run(stage, options):
    with stage.relay() as relay:
        with RelayProcess(stage.folder, relay.database) as other:
            room = make_room(relay.api)
            quick = uvloop.run(_delays(relay, other, room.session(), room.session(), options.rounds))
        rooms = [make_room(relay.api) for _ in range(WAITERS // 100)]
        crews = [[Session(room, room.owner) for _ in range(101)] for room in rooms]
        for room, crew in zip(rooms, crews, strict=True):
            room.present(room.owner, crew, lease_seconds=90)
        return uvloop.run(_idle(relay, crews)) and quick
