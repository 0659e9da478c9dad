"""What large files and slow clients cost a relay. Each test has its own."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from hashlib import sha256
from http.client import HTTPResponse

import psutil
import pytest

from relay.server.messages.attachments.transfer import CHUNK_BYTES
from relay.server.platform.http.connection import DOWNLOAD_STALL_SECONDS, STALL_SECONDS
from relay.server.platform.traffic import UPLOADS_PER_LANE, UPLOADS_PER_MACHINE
from tests.server.platform.http.wire import Wire
from tests.support.api import refused
from tests.support.attachments import files_path, noise, say, upload
from tests.support.builders import make_room
from tests.support.clock import Clock
from tests.support.participants import Actor
from tests.support.server import RelayProcess
from tests.support.tenants import Tenant
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

LARGEST = 25 * 2**20


def begin_upload(wire, who, size):
    path = f"{who.room.relay_path}/attachments?name=a"
    wire.begin("POST", path, who.machine.token, f"Content-Length: {size}")


def begin_download(wire, who, entry):
    wire.begin("GET", f"{files_path(who.room, entry)}/1", who.machine.token)
    answer = HTTPResponse(wire.socket)
    answer.begin()
    assert answer.status == 200
    return answer


def test_ten_uploads_and_ten_downloads_at_once_grow_a_worker_by_under_50_mb(scratch, database):
    data = noise(LARGEST)
    with RelayProcess(scratch, database) as relay, ThreadPoolExecutor(20) as threads:
        ann, worker = Actor(make_room(relay.api), "ann"), psutil.Process(relay.process.pid)
        sizes = [worker.memory_info().rss]
        entry = say(ann, "post", {"core": data})

        def up():
            with Wire(relay) as wire:
                wire.socket.settimeout(100)
                begin_upload(wire, ann, LARGEST)
                wire.send(data)
                return wire.answer().json()["sha256"]

        def down():
            found = sha256()
            with Wire(relay) as wire, begin_download(wire, ann, entry) as answer:
                while piece := answer.read(2**16):
                    found.update(piece)
            return found.hexdigest()

        running = [threads.submit(each) for each in [up, down] * 10]
        while wait(running, 0.02).not_done:
            sizes.append(worker.memory_info().rss)
        assert {each.result() for each in running} == {sha256(data).hexdigest()}
    print(f"The worker grew by {(max(sizes) - sizes[0]) / 1e6:.0f} MB.")
    assert max(sizes) - sizes[0] < 50_000_000


def test_slow_clients_hold_no_database_connection_and_outlast_the_limit_on_a_request(scratch, database):
    """With one connection to the database, a client that held it would stop all else."""
    data, step = noise(8 * 2**20), 4000
    with RelayProcess(scratch, database, RELAY_DATABASE_CONNECTIONS=1) as relay, ExitStack() as stack:
        ann = Actor(make_room(relay.api), "ann")
        entry = say(ann, "post", {"core": data})
        up, down = (stack.enter_context(Wire(relay)) for _ in range(2))
        down.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        answer = stack.enter_context(begin_download(down, ann, entry))
        begin_upload(up, ann, len(data))
        up.send(data[: (sent := CHUNK_BYTES)])
        received, until = b"", time.monotonic() + 2.5 * STALL_SECONDS
        while time.monotonic() < until:
            up.send(data[sent : (sent := sent + step)])
            received += answer.read(step)
            ann.do("post")
            time.sleep(0.25)
        up.send(data[sent:])
        assert received + answer.read() == data
        assert up.answer().json()["sha256"] == sha256(data).hexdigest()


def test_clients_that_stop_are_dropped(scratch, database):
    with RelayProcess(scratch, database) as relay, Wire(relay) as up, Wire(relay) as down:
        ann = Actor(make_room(relay.api), "ann")
        with begin_download(down, ann, say(ann, "post", {"core": noise(LARGEST)})):
            begin_upload(up, ann, LARGEST)
            up.send(b"x" * 100)
            ports = {wire.socket.getsockname()[1] for wire in (up, down)}

            def connected():
                lines = psutil.Process(relay.process.pid).net_connections("tcp")
                return ports & {each.raddr.port for each in lines if each.raddr}

            wait_until(lambda: connected() == ports)
            wait_until(lambda: not connected(), timeout=DOWNLOAD_STALL_SECONDS + 3 * STALL_SECONDS)


def test_an_upload_that_a_crash_cuts_off_is_swept_with_its_share_of_the_quota(scratch, database):
    with RelayProcess(scratch, database) as relay, Wire(relay) as wire:
        begin_upload(wire, Actor(make_room(relay.api), "ann"), LARGEST)
        wire.send(noise(CHUNK_BYTES))
        wait_until(lambda: database.value("SELECT count(*) FROM attachment_chunks"))
        relay.kill()
        relay.start()
        assert database.value("SELECT stored_bytes FROM rooms") == LARGEST
        Clock(database).advance(301)
        wait_until(lambda: not database.value("SELECT count(*) FROM attachments"))
        assert database.value("SELECT stored_bytes FROM rooms") == 0


def test_a_machine_or_tenant_has_only_so_many_uploads_under_way_and_delays_no_other(scratch, database):
    with RelayProcess(scratch, database) as relay, ExitStack() as stack:
        ann, other = Actor(make_room(relay.api), "ann"), Actor(Tenant(relay.api).room(), "other")
        bob, cy = (ann.room.standing(name, ann.room.admit()) for name in ("bob", "cy"))
        for count in range(1, UPLOADS_PER_LANE + 1):
            if count == UPLOADS_PER_MACHINE + 1:
                with refused(429, "rate_limited"):
                    upload(ann, "a", b"x")
            sender = ann if count <= UPLOADS_PER_MACHINE else bob
            begin_upload(wire := stack.enter_context(Wire(relay)), sender, 1)
            if count % 8 == 0:
                wait_until(lambda n=count: database.value("SELECT count(*) FROM attachments") == n)
        with refused(429, "rate_limited"):
            upload(cy, "a", b"x")
        upload(other, "a", b"x")
        wire.send(b"x")
        assert wire.answer().is_success and upload(cy, "a", b"x")["size"] == 1


def test_the_limit_is_a_setting(scratch, database):
    with RelayProcess(scratch, database, RELAY_MAX_ATTACHMENT_BYTES=1000) as relay:
        ann = Actor(make_room(relay.api), "ann")
        assert upload(ann, "a", noise(1000))["size"] == 1000
        with refused(413, "too_large") as caught:
            upload(ann, "a", noise(1001))
        assert "at most 1,000" in caught.value.message
