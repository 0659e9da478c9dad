"""A Unix socket in front of Postgres that notes each statement run through it."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Connection(socketserver.StreamRequestHandler):
    def handle(self):
        with socket.socket(socket.AF_UNIX) as postgres, suppress(OSError):
            postgres.connect(self.server.postgres_socket)
            threading.Thread(target=self.pass_answers, args=[postgres], daemon=True).start()
            postgres.sendall(self.read_sized())  # The startup message has no type.
            prepared, portals = {}, {}
            while kind := self.rfile.read(1):
                message = self.read_sized()
                fields = message[4:].split(b"\0", 2)
                match kind:
                    case b"P":
                        prepared[fields[0]] = fields[1]
                    case b"B":
                        portals[fields[0]] = prepared[fields[1]]
                    case b"E":
                        self.server.statements.append(portals[fields[0]].decode())
                    case b"Q":
                        self.server.statements.append(fields[0].decode())
                postgres.sendall(kind + message)

    def read_sized(self):
        size = self.rfile.read(4)
        return size + self.rfile.read(int.from_bytes(size) - 4)

    def pass_answers(self, postgres):
        with suppress(OSError):
            while data := postgres.recv(65536):
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)


@contextmanager
def statement_proxy(own_socket, postgres_socket):
    """Yields the list to which each statement's SQL is added, before Postgres sees it."""
    with socketserver.ThreadingUnixStreamServer(str(own_socket), Connection) as server:
        server.daemon_threads = True
        server.postgres_socket, server.statements = str(postgres_socket), []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.statements
        finally:
            server.shutdown()
