"""A relay as it is from far away: behind TLS, with every byte delayed, on a network that can go silent.

with FarProxy(relay.url, folder) as far:
    environment["SSL_CERT_FILE"] = str(far.authority)
    link = far.moved(link_to(room))
"""

import asyncio
import ssl
import threading
import time
from contextlib import suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

from tests.deploy.proxies import issue_certificate


class FarProxy:
    """The delay is outside TLS, so a first request costs three round trips, and a later one costs one.

    With no `folder` it has no certificate, and passes on that of a relay that serves HTTPS itself.
    """

    def __init__(self, relay_url, folder=None, round_trip=0.4):
        self.relay_url, self.round_trip = relay_url, round_trip
        self._tls = None
        if folder:
            (folder := folder / "far").mkdir(parents=True)
            self.authority = issue_certificate(folder)
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(folder / "fullchain.pem", folder / "privkey.pem")
        self.connections = 0
        # The longest chain of round trips so far, each begun after the one before had ended.
        self.trips = 0
        # The loop alone would not keep the task of a connection that has gone silent.
        self._tasks = []
        self._is_silent, self._lost_through = False, 0

    def __enter__(self):
        self._ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True)
        self._thread.start()
        assert self._ready.wait(30)
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._over.set)
        self._thread.join(30)

    def moved(self, link):
        return link.replace(self.relay_url, self.url)

    def go_silent(self):
        """Nothing passes, and nothing is closed."""
        self._is_silent = True

    def come_back(self):
        """New connections work. The earlier ones stay silent for good, as after a change of network."""
        self._lost_through, self._is_silent = self.connections, False

    async def _serve(self):
        self._loop, self._over = asyncio.get_running_loop(), asyncio.Event()
        inner = await asyncio.start_server(self._to_relay, "127.0.0.1", 0, ssl=self._tls)
        outer = await asyncio.start_server(self._to_tls, "127.0.0.1", 0)
        self._tls_port = inner.sockets[0].getsockname()[1]
        self.url = f"https://127.0.0.1:{outer.sockets[0].getsockname()[1]}"
        self._ready.set()
        await self._over.wait()
        inner.close()
        outer.close()

    async def _to_relay(self, *client):
        self._tasks.append(asyncio.current_task())
        relay = urlsplit(self.relay_url)
        await _join(client, (relay.hostname, relay.port), 0, lambda: True)

    async def _to_tls(self, *client):
        self._tasks.append(asyncio.current_task())
        number = self.connections = self.connections + 1

        def passes():
            return not self._is_silent and number > self._lost_through

        await _join(client, ("127.0.0.1", self._tls_port), self.round_trip, passes, self)


async def _join(client, address, round_trip, passes, counter=None):
    counter = counter or SimpleNamespace(trips=0)
    # Bytes carry the number of the round trip that they are part of.
    relays_end = SimpleNamespace(trips=counter.trips + 1)
    writers = [client[1]]
    with suppress(OSError, asyncio.CancelledError):
        await asyncio.sleep(round_trip)  # TCP's own handshake.
        counter.trips = max(counter.trips, relays_end.trips)
        reader, writer = await asyncio.open_connection(*address)
        writers.append(writer)
        ways = (
            (client[0], writer, lambda: counter.trips + 1, relays_end),
            (reader, client[1], lambda: relays_end.trips, counter),
        )
        await asyncio.gather(*(_carry(*each, round_trip / 2, passes) for each in ways))
    for each in writers:
        each.transport.abort()


async def _carry(reader, writer, trip, receiver, delay, passes):
    under_way = asyncio.Queue()

    async def take():
        with suppress(OSError):
            while data := await reader.read(2**16):
                under_way.put_nowait((time.monotonic() + delay, data, trip()))
        under_way.put_nowait((time.monotonic() + delay, b"", 0))

    async def give():
        data = True
        while data:
            due, data, number = await under_way.get()
            await asyncio.sleep(due - time.monotonic())
            if passes() and not writer.is_closing():
                receiver.trips = max(receiver.trips, number)
                writer.write(data) if data else writer.close()

    await asyncio.gather(take(), give())
