"""The system's resolver cannot be pointed at a name server of ours, so a function stands in for it."""

import asyncio
import socket
import threading
from ipaddress import ip_address

import pytest

from relay.server.notifications import dns


@pytest.mark.parametrize(
    ("lane", "names"), [("another tenant", dns.THREADS + 10), ("ours", 1)], ids=["many", "one"]
)
def test_names_that_hang_leave_threads_for_others(monkeypatch, lane, names):
    answering = threading.Event()

    def getaddrinfo(host, *rest, **options):
        if host != b"quick.test":
            answering.wait(30)
        return [(None, None, None, "", ("127.0.0.1", 0))]

    async def story():
        hosts = [f"slow{n % names}.test".encode() for n in range(2 * dns.THREADS)]
        hanging = asyncio.gather(*(dns.addresses(lane, host) for host in hosts))
        await asyncio.sleep(0)
        try:
            assert await dns.addresses("ours", b"quick.test") == [ip_address("127.0.0.1")]
            assert not hanging.done()
        finally:
            answering.set()
            await hanging

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    asyncio.run(story())
