"""Keeping a connection between calls, against a server that notes what arrives on which."""

import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from relay.client import idle_connections
from relay.client.connection import Connection
from relay.client.errors import NotFound, Unreachable


class Noting(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server = self.server
        server.requests.append(self.path)
        server.lines.add(self.connection)
        if self.path == "/held":
            server.holding.release()
            self.rfile.read(1)
        if self.path == "/held" or server.drops:
            server.drops, self.close_connection = 0, True
            return
        answer = {"path": self.path, "error": {"code": "not_found", "message": "No."}}
        content = json.dumps(answer).encode() + b"\n" * (200_000 if self.path == "/long" else 1)
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Noting) as server:
        server.requests, server.lines, server.drops, server.holding = [], set(), 0, threading.Semaphore(0)
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.client = lambda: Connection(server.origin, "token")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        idle_connections.close()
        server.shutdown()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    now = SimpleNamespace(awake=time.monotonic(), asleep=0)
    clocks = SimpleNamespace(monotonic=lambda: now.awake, time=lambda: now.awake + now.asleep)
    monkeypatch.setattr(idle_connections, "time", clocks)
    return now


def test_reads_writes_and_refusals_share_one_connection(server):
    server.client().get("/")
    with pytest.raises(NotFound):
        server.client().get("/missing")
    server.client().post("/", {})
    assert len(server.lines) == 1


def test_a_write_passes_over_a_connection_that_the_server_has_closed(server):
    server.client().get("/")
    next(iter(server.lines)).shutdown(socket.SHUT_RDWR)
    server.client().post("/write")
    assert server.requests == ["/", "/write"]


@pytest.mark.parametrize(
    ("method", "body", "repeatable"),
    [("GET", None, False), ("POST", {"idempotency_key": "k"}, False), ("POST", {}, True)],
)
def test_what_is_safe_to_repeat_outlasts_a_closing_that_crosses_it(server, method, body, repeatable):
    server.client().get("/")
    server.drops = 1
    assert server.client().call(method, "/again", body, repeatable=repeatable)["path"] == "/again"
    assert server.requests == ["/", "/again", "/again"]


def test_any_other_write_is_never_sent_twice(server):
    server.client().get("/")
    server.drops = 1
    with pytest.raises(Unreachable):
        server.client().post("/write", {})
    assert server.requests == ["/", "/write"]


@pytest.mark.parametrize(
    ("method", "awake", "asleep", "connections"),
    [("GET", 30, 0, 1), ("POST", 30, 0, 2), ("GET", 60, 0, 2), ("GET", 1, 20, 2)],
)
def test_a_connection_is_not_risked_after_a_wait_or_a_sleep(
    server, clock, method, awake, asleep, connections
):
    server.client().get("/")
    clock.awake += awake
    clock.asleep += asleep
    server.client().call(method, "/")
    assert len(server.lines) == connections


def test_the_rest_of_a_stream_is_not_taken_for_the_next_answer(server):
    stream = server.client().lines("/long")
    next(stream)
    assert server.client().get("/during")["path"] == "/during"
    stream.close()
    assert server.client().get("/after")["path"] == "/after"


def test_threads_get_their_own_answers(server):
    client, paths = server.client(), [f"/{number}" for number in range(40)]
    with ThreadPoolExecutor(4) as threads:
        assert [each["path"] for each in threads.map(client.get, paths)] == paths
    assert len(server.lines) <= 4


def test_abort_ends_all_of_one_clients_calls_without_repeating_them_and_no_others(server):
    client, done = server.client(), server.client()
    done.get("/")
    with ThreadPoolExecutor(2) as threads:
        calls = [threads.submit(client.get, "/held") for _ in range(2)]
        assert server.holding.acquire(timeout=30) and server.holding.acquire(timeout=30)
        done.get("/")
        client.abort()
        assert all(isinstance(each.exception(), Unreachable) for each in calls)
    done.abort()
    server.client().get("/")
    assert server.requests.count("/held") == 2 and len(server.lines) == 3


def test_a_forked_child_has_its_own_connection_and_nothing_is_left_unclosed(server):
    program = f"""
import os
from relay.client.connection import Connection
client = Connection("{server.origin}", "token")
client.get("/parent")
if not os.fork():
    client.get("/child")
    raise SystemExit
os.wait()
client.get("/parent")
"""
    ran = subprocess.run([sys.executable, "-X", "dev", "-c", program], capture_output=True)
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert server.requests == ["/parent", "/child", "/parent"] and len(server.lines) == 2
