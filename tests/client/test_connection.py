import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from relay.client import RelayError, old_relay
from relay.client.connection import Connection
from relay.client.errors import Refused, Unreachable
from tests.support.builders import new_secret
from tests.support.server import free_port


def test_text_and_query_parameters_arrive_as_given(relay, room, author):
    client = Connection(relay.url, room.owner.token)
    publication = {"kind": "coordination", "content": "Zażółć 🙂"}
    entry = client.post(f"{room.path}/entries", {"session_id": author.id, "publication": publication})
    assert entry["content"] == "Zażółć 🙂"
    assert client.get(f"{room.path}/entries", limit=1, thread_id=None)["entries"] == [entry]


def test_a_refusal_carries_its_status_and_code(relay):
    with pytest.raises(Refused) as caught:
        Connection(relay.url, new_secret()).get("/v1/rooms")
    assert (caught.value.status, caught.value.code) == (401, "unauthorized")
    assert caught.value.message in str(caught.value)


def test_a_relay_that_is_down_is_named():
    origin = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(Unreachable, match=f"{origin}: Connection refused"):
        Connection(origin, new_secret()).get("/v1/rooms")


# The chunk that ends an answer, and more.
@pytest.mark.parametrize("lost_bytes", [len(b"0\r\n\r\n"), 40])
def test_a_long_answer_that_is_cut_short_fails_and_gives_no_part_of_a_line(relay, room, author, lost_bytes):
    author.publish("Whole.")
    author.publish("Perhaps not.")
    path = f"{room.relay_path}/export"

    class Cut(BaseHTTPRequestHandler):
        def do_GET(self):
            head = f"Host: relay\r\nConnection: close\r\nAuthorization: Bearer {room.owner.token}"
            with socket.create_connection(("127.0.0.1", relay.port)) as line:
                line.sendall(f"GET {path} HTTP/1.1\r\n{head}\r\n\r\n".encode())
                self.wfile.write(line.makefile("rb").read()[:-lost_bytes])

    whole, given = [*Connection(relay.url, room.owner.token).lines(path)], []
    with HTTPServer(("127.0.0.1", 0), Cut) as server:
        threading.Thread(target=server.handle_request).start()
        with pytest.raises(Unreachable, match="cut short"):
            for line in Connection(f"http://127.0.0.1:{server.server_port}", new_secret()).lines(path):
                given.append(line)
    assert len(whole) == 2 and given == (whole[:1] if lost_bytes == 40 else whole)


def test_a_redirect_is_not_followed():
    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirect) as server:
        threading.Thread(target=server.handle_request).start()
        with pytest.raises(Unreachable, match="answered 302"):
            Connection(f"http://127.0.0.1:{server.server_port}", new_secret(), timeout=5).get("/v1/rooms")


@pytest.mark.parametrize("status", [200, 400, 404])
def test_a_proxys_own_page_is_not_taken_for_an_older_relay(status):
    class Page(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(status)
            self.send_header("X-Request-Id", "5f0c2a9e7b1d4c38")
            self.end_headers()
            self.wfile.write(b"<h1>No such site</h1>")

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.handle_request).start()
        with pytest.raises(Unreachable, match=f"answered {status}, but not as a relay does"):
            Connection(f"http://127.0.0.1:{server.server_port}", new_secret()).post("/relay/v1/hand-overs")


def test_a_write_that_needs_a_later_relay_is_not_carried_out(relay, room, monkeypatch):
    monkeypatch.setattr(old_relay, "LEVEL", old_relay.LEVEL + 1)
    with pytest.raises(RelayError, match="Ask its operator to upgrade it"):
        Connection(relay.url, room.owner.token).post(f"{room.relay_path}/pause")
    assert room.entries()["entries"] == [] and not room.owner.get(room.relay_path)["paused"]


def test_a_tunnel_with_no_relay_behind_it_is_explained_in_plain_words():
    class HangUp(BaseHTTPRequestHandler):
        def handle(self):
            self.connection.recv(2**16)

    with HTTPServer(("127.0.0.1", 0), HangUp) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(Unreachable, match="closed with no answer"):
            Connection(f"https://127.0.0.1:{server.server_port}", new_secret()).get("/v1/rooms")
