"""A receiver of notices on loopback, and subscriptions to it through the public API."""

import json
import threading
from collections import namedtuple
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import wait_until

Received = namedtuple("Received", "path headers body")


class Receiver(ThreadingHTTPServer):
    """It gives `answers`, each a status and headers, and then 200. While `open` is clear, it hangs."""

    request_queue_size = 128

    def __init__(self, host="127.0.0.1", tls=None):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"http://{host}:{self.server_port}"
        self.url = f"{self.origin}/hook/s3cret-path"
        self.received, self.answers, self.open = [], [], threading.Event()
        self.open.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *exception):
        self.open.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A relay that gave up has closed its end."""

    def wait(self, count=1):
        wait_until(lambda: len(self.received) >= count)
        return self.received[count - 1]

    def events(self):
        return [json.loads(each.body) for each in self.received]

    def told(self, count=1):
        """The kind and entry of each item of that notice."""
        return [
            (each["kind"], each["entry_id"]) for each in json.loads(self.wait(count).body)["data"]["items"]
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        status, headers = self.server.answers.pop(0) if self.server.answers else (200, {})
        self.server.received.append(
            Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        )
        self.server.open.wait(30)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"the receiver's own words")

    def log_message(self, *arguments):
        pass


shared_receiver = cache(Receiver)


class Subscription:
    def __init__(self, session, receiver, suffix="", **fields):
        self.machine, self.room = session.machine, session.room
        self.all = f"{self.room.relay_path}/participants/{session.id}/subscriptions"
        self.added = self.machine.post(self.all, {"url": receiver.url + suffix, "after_seconds": 0} | fields)
        self.id = self.added["subscription_id"]

    def get(self):
        return next(each for each in self.machine.get(self.all) if each["subscription_id"] == self.id)

    def until(self, **wanted):
        return wait_until(lambda: wanted.items() <= (found := self.get()).items() and found)

    def test(self):
        return self.machine.post(f"{self.all}/{self.id}/test")

    def remove(self, by=None):
        return (by or self.machine).delete(f"{self.room.relay_path}/subscriptions/{self.id}")
