"""A loopback port in front of a relay that hangs up in place of one answer."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def losing_proxy(url, *words, withdrawals=0):
    """The first answer that holds all the `words` is lost, and so many of the bridge's `withdrawals`."""
    target, lost, to_lose = urlsplit(url), threading.Event(), threading.Semaphore(withdrawals)

    class Connection(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((target.hostname, target.port)) as relay:
                other = {relay: self.request, self.request: relay}
                while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                    if source is relay and all(each in data for each in words) and not lost.is_set():
                        lost.set()
                        return
                    if b"relay/withdraw" in data and to_lose.acquire(blocking=False):
                        return
                    other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Connection) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()
