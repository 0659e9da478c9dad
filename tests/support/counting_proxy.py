"""A relay behind a port that notes each connection, with the requests that it carries."""

import re
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

_REQUEST = re.compile(rb"((?:GET|POST|PUT|PATCH|DELETE) /\S*) HTTP/1\.1\r\n")


class _Line(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.sent.append(sent := bytearray())
        self.server.on_connection()
        with socket.create_connection(self.server.relay) as relay, suppress(OSError):
            threading.Thread(target=self.pass_answers, args=[relay], daemon=True).start()
            while data := self.request.recv(2**16):
                sent += data
                relay.sendall(data)
            relay.shutdown(socket.SHUT_RDWR)

    def pass_answers(self, relay):
        with suppress(OSError):
            while data := relay.recv(2**16):
                self.request.sendall(data)


class CountingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, relay_url):
        super().__init__(("127.0.0.1", 0), _Line)
        self.relay = urlsplit(relay_url).hostname, urlsplit(relay_url).port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.sent, self.on_connection = [], lambda: None
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def take(self):
        """The requests of each connection since the last time."""
        sent, self.sent = self.sent, []
        return [[each.decode() for each in _REQUEST.findall(bytes(line))] for line in sent]
