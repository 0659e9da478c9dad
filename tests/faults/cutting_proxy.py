"""A loopback port in front of Postgres that cuts connections at a chosen moment of a transaction."""

import re
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from enum import Enum

_COMMIT = re.compile(rb"COMMIT(?!TED)")
_READY_IN_TRANSACTION = b"Z\0\0\0\5T"


class Moment(Enum):
    MIDWAY = "in mid-transaction"
    BEFORE_COMMIT = "before COMMIT"
    AFTER_COMMIT = "after COMMIT"


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with socket.socket(socket.AF_UNIX) as postgres, suppress(OSError):
            postgres.connect(self.server.postgres_socket)
            self._carry(self.request, postgres, self.server.take_cut)

    def _carry(self, relay, postgres, take_cut):
        answers = 0
        while True:
            source = select.select([relay, postgres], [], [])[0][0]
            if not (data := source.recv(65536)):
                return
            if source is postgres:
                answers += data.endswith(_READY_IN_TRANSACTION)
                # The first answer is to BEGIN. By the second, the transaction holds a lock.
                if answers >= 2 and take_cut(Moment.MIDWAY):
                    return
                relay.sendall(data)
                continue
            commits = _COMMIT.search(data)
            if commits and take_cut(Moment.BEFORE_COMMIT):
                return
            postgres.sendall(data)
            if commits:
                answers = 0
                if take_cut(Moment.AFTER_COMMIT):
                    postgres.recv(65536)  # Postgres has committed, and the relay will never hear so.
                    return


class CuttingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, postgres_socket):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.postgres_socket = str(postgres_socket)
        self.cuts_left = 0
        self._moment = None
        self._counting = threading.Lock()

    def url_of(self, database):
        return f"postgresql://relay@127.0.0.1:{self.server_address[1]}/{database.name}?sslmode=disable"

    def cut(self, moment, times=1):
        """Cut the next connections that reach this moment."""
        with self._counting:
            self._moment, self.cuts_left = moment, times

    def take_cut(self, moment):
        with self._counting:
            due = moment is self._moment and self.cuts_left > 0
            self.cuts_left -= due
            return due


@contextmanager
def cutting_proxy(postgres_socket):
    with CuttingProxy(postgres_socket) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
