import socket
from contextlib import ExitStack, suppress

import psutil

from tests.faults.gateway import paging, polling, publishing, send
from tests.server.platform.http.wire import Wire, publication
from tests.support.builders import make_room
from tests.support.server import RelayProcess
from tests.support.tenants import Tenant
from tests.support.waiting import wait_until


def connected_ports(relay):
    return {
        each.raddr.port for each in psutil.Process(relay.process.pid).net_connections("tcp") if each.raddr
    }


def test_slow_and_stalled_clients_starve_nobody_and_are_dropped(scratch, database):
    # With two connections to the database, any kind of client that held one would soon hold both.
    with RelayProcess(scratch, database, RELAY_DATABASE_CONNECTIONS=2) as relay, ExitStack() as stack:

        def connect(count):
            return [stack.enter_context(Wire(relay)) for _ in range(count)]

        author = make_room(relay.api).session()
        for _ in range(4):
            author.publish("x" * 60_000)
        last = author.publish()["entry_id"]

        connect(200)  # These never say a word.
        half_head, half_body, dripping, deaf = connect(50), connect(50), connect(20), connect(4)
        for wire in half_head:
            wire.send(b"POST /v1/rooms HTTP/1.1\r\nHost: 127.")
        for wire in half_body + dripping:
            wire.begin_publishing(author, "Content-Length: 100000")
            wire.send(publication(author))
        for wire in deaf:
            # They ask for more than the sockets' buffers hold, and read none of it.
            wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            for _ in range(100):
                wire.begin("GET", paging(author).path, author.machine.token)
        stalled = {wire.socket.getsockname()[1] for wire in half_head + half_body + dripping + deaf}
        wait_until(lambda: stalled <= connected_ports(relay))
        served = []

        def all_dropped_while_others_are_served():
            for wire in dripping:
                with suppress(ConnectionError):
                    wire.send(b" ")
            served.append(f"message {len(served)}")
            for call in (publishing(author, served[-1]), polling(author)):
                assert send(relay, call).status == 200
            return not stalled & connected_ports(relay)

        wait_until(all_dropped_while_others_are_served, timeout=40)
        stored = author.room.entries(after=last)["entries"]
        assert [entry["content"] for entry in stored] == served[:50]
        assert len(served) > 1


def test_streams_that_stop_reading_take_bounded_memory_and_cost_another_tenant_nothing(scratch, database):
    with RelayProcess(scratch, database, RELAY_RATE_LIMIT=0) as relay, ExitStack() as stack:

        def stream(author):
            wire = stack.enter_context(Wire(relay))
            wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            wire.begin(
                "GET", f"{author.room.relay_path}/events?after=0", author.machine.token, "Connection: close"
            )
            return wire

        noisy, quiet = Tenant(relay.api).room().standing("noisy"), make_room(relay.api).standing("quiet")
        for _ in range(40):
            noisy.publish("🙂" + "x" * 60_000)
        worker = psutil.Process(relay.process.pid)
        sizes = [worker.memory_info().rss]
        stalled = {stream(noisy).socket.getsockname()[1] for _ in range(300)}
        wait_until(lambda: stalled & connected_ports(relay))

        def all_dropped():
            sizes.append(worker.memory_info().rss)
            assert quiet.pending() == []
            return not stalled & connected_ports(relay)

        wait_until(all_dropped, timeout=100)
    assert max(sizes) - sizes[0] < 100_000_000
