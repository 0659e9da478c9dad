"""A loopback port between one participant and the relay, which breaks a chosen request."""

import re
import select
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

_REQUEST = re.compile(rb"(GET|POST|PUT|PATCH|DELETE) /")


@dataclass
class Cut:
    """Of the requests whose heads hold `marked`, so many pass, and the next is cut."""

    passing: int = 0
    marked: bytes = b""
    # The relay has carried it out, and only its answer is lost.
    answered: bool = False
    # Such as killing the process that awaits the answer.
    also: Callable[[], None] = lambda: None
    made: threading.Event = field(default_factory=threading.Event)

    def make(self):
        self.also()
        self.made.set()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.open.add(self.request)
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.relay_port)) as relay:
            self._carry(self.request, relay)
        self.server.open.discard(self.request)

    def _carry(self, client, relay):
        cut = None
        try:
            while data := (source := select.select([client, relay], [], [])[0][0]).recv(65536):
                if source is client and not cut and _REQUEST.match(data):
                    cut = self.server.take_cut(data)
                if cut and (source is relay or not cut.answered):
                    return
                (relay if source is client else client).sendall(data)
        finally:
            if cut:
                cut.make()


class Line(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, relay_port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.relay_port = relay_port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.open = set()
        self._cut = None
        self._counting = threading.Lock()

    @contextmanager
    def cutting(self, cut):
        self._cut = cut
        try:
            yield
        finally:
            self._cut = None

    def take_cut(self, head):
        with self._counting:
            if (cut := self._cut) is None or cut.marked not in head:
                return None
            cut.passing -= 1
            return cut if cut.passing == -1 else None

    def hang_up(self):
        for each in list(self.open):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@contextmanager
def line_to(relay):
    with Line(relay.port) as line:
        threading.Thread(target=line.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield line
        finally:
            line.shutdown()
