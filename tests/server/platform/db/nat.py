"""A loopback port in front of Postgres that forgets its connections as a NAT does: without a word."""

import asyncio
from contextlib import asynccontextmanager, suppress


class Nat:
    def __init__(self, postgres_socket):
        self.url = None
        self.listens = 0
        self._postgres_socket = postgres_socket
        self._known = set()

    def forget(self):
        self._known.clear()

    async def serve(self, from_relay, to_relay):
        from_postgres, to_postgres = await asyncio.open_unix_connection(self._postgres_socket)
        self._known.add(to_relay)

        async def carry(reader, writer):
            with suppress(OSError):
                while data := await reader.read(65536):
                    if to_relay in self._known:
                        self.listens += writer is to_relay and b"LISTEN" in data
                        writer.write(data)
            writer.close()

        await asyncio.gather(carry(from_relay, to_postgres), carry(from_postgres, to_relay))


@asynccontextmanager
async def nat_before(database):
    nat = Nat(f"{database.value('SHOW unix_socket_directories')}/.s.PGSQL.{database.value('SHOW port')}")
    server = await asyncio.start_server(nat.serve, "127.0.0.1", 0)
    nat.url = (
        f"postgres://relay@127.0.0.1:{server.sockets[0].getsockname()[1]}/{database.name}?sslmode=disable"
    )
    try:
        yield nat
    finally:
        server.close()
