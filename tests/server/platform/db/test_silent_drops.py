import asyncio
import socket
from uuid import uuid4

import pytest

from relay.server.messages.push.listener import Listener
from relay.server.platform.db import hints, pool
from relay.server.platform.db.address import connect
from relay.server.platform.db.migrate import migrate
from relay.server.platform.waiters import Waiters
from tests.server.platform.db.nat import nat_before

pytestmark = pytest.mark.slow


def backend(db):
    return db.fetchval("SELECT pg_backend_pid() FROM pg_sleep(0.05)")


def test_after_a_rest_no_request_fails_on_a_connection_that_was_dropped_silently(database):
    async def run():
        async with nat_before(database) as nat:
            connections = pool.Database(nat.url, 10)
            before = set(await asyncio.gather(*(connections.read(backend, lane=str(n)) for n in range(10))))
            assert len(before) > 1
            nat.forget()
            await asyncio.sleep(pool._TRUSTED_SECONDS)
            assert before.isdisjoint([await connections.read(backend) for _ in range(10)])
            await connections.close()

    asyncio.run(run())


def test_a_connection_that_still_answers_after_a_rest_is_kept(database, monkeypatch):
    async def run():
        connections = pool.Database(database.url, 10)
        assert await connections.read(backend) == await connections.read(backend)
        await connections.close()

    monkeypatch.setattr(pool, "_TRUSTED_SECONDS", 0)
    monkeypatch.setattr(pool, "_CHECK_SECONDS", 3)
    asyncio.run(run())


def test_the_kernel_keeps_a_quiet_connection_alive(database):
    async def run():
        async with nat_before(database) as nat:
            db = await connect(nat.url)
            line = db._transport.get_extra_info("socket")
            assert line.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            idle = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
            assert line.getsockopt(socket.IPPROTO_TCP, idle) < 60
            await db.close()

    asyncio.run(run())


def test_a_worker_hears_hints_again_after_its_listening_connection_was_dropped_silently(database):
    async def run():
        await migrate(database.url)
        waiters, room_id, connections = Waiters(), str(uuid4()), pool.Database(database.url, 1)
        async with nat_before(database) as nat, asyncio.timeout(60):
            listening = asyncio.create_task(Listener(nat.url, connections, waiters).run())
            # No such room is stored, so the sweep wakes nobody. Each LISTEN does, once.
            with waiters.waiting(room_id, [hints.LOG]) as waiter:
                await waiter.woken(120)
                nat.forget()
                await waiter.woken(120)
                assert nat.listens == 2
                database.execute(f"NOTIFY {hints.CHANNEL}, '{room_id} {hints.LOG}'")
                await waiter.woken(120)
            listening.cancel()
        await connections.close()

    asyncio.run(run())
