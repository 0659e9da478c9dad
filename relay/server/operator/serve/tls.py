"""HTTPS for other computers beside plain HTTP for this one. uvicorn gives all its sockets the same."""

import asyncio
import socket
import ssl
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT

from relay.server.platform.http.connection import STALL_SECONDS, Connection
from relay.shared.origin import LOOPBACK_HOSTS

_PLAIN_HOSTS = (*LOOPBACK_HOSTS, "::ffff:127.0.0.1")

# The loop keeps only weak references to its tasks.
_handshakes: set[asyncio.Task[None]] = set()


def server_context(certificate: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context


_shared_context = cache(server_context)


async def _in_pieces(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """TLS hands one write on whole and forgets it, so only later writes show that a client has stopped."""

    async def send_pieces(message: Message) -> None:
        body = message.get("body", b"")
        *first, last = range(0, len(body) or 1, HIGH_WATER_LIMIT)
        for start in first:
            await send({**message, "body": body[start : start + HIGH_WATER_LIMIT], "more_body": True})
        await send({**message, "body": body[last:]} if first else message)

    await app(scope, receive, send_pieces)


class _Secure(Connection):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app = partial(_in_pieces, self.app)
        # As on a plain connection. Behind TLS's larger buffer, a slow reader would seem to have stopped.
        transport.set_write_buffer_limits(HIGH_WATER_LIMIT)

    def shutdown(self) -> None:
        is_idle = not (self._answering or self._untaken())
        super().shutdown()
        # Closing TLS waits for the client's farewell, and one that is idle is not listening.
        if is_idle:
            self.transport.abort()


class Entrance(asyncio.Protocol):
    """Hands a new connection on, by the address at which it arrived."""

    def __init__(self, certificate: Path, **options: Any) -> None:
        self._context, self._options = _shared_context(certificate), options

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        if transport.get_extra_info("sockname", [""])[0] in _PLAIN_HOSTS:
            plain = Connection(**self._options)
            transport.set_protocol(plain)
            plain.connection_made(transport)
            return
        # Not `start_tls`: the loop would read the client's first bytes before that had begun.
        with suppress(OSError):
            handshake = asyncio.create_task(self._shake_hands(transport.get_extra_info("socket").dup()))
            _handshakes.add(handshake)
            handshake.add_done_callback(_handshakes.discard)
        transport.abort()

    async def _shake_hands(self, line: socket.socket) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(
                partial(_Secure, **self._options),
                line,
                ssl=self._context,
                ssl_handshake_timeout=STALL_SECONDS,
                ssl_shutdown_timeout=STALL_SECONDS,
            )
        except OSError:
            # A browser that distrusts the certificate ends here, as does a client that stalls.
            line.close()
