"""What happens on a socket below the application, and the uvicorn options that go with it."""

import asyncio
import fcntl
import socket
import struct
import termios
from contextlib import suppress
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from relay.db.gate import owner_of
from relay.errors import Code, Refusal
from relay.http.answers import STANDARD_HEADERS, refusal_answer
from relay.http.stalls import Stalls
from relay.shapes import BODY_BYTES

STALL_SECONDS = 10
# A long body or answer has that long again whenever this much of it has passed.
LEAST_PROGRESS_BYTES = 10_000
# A proxy takes up to a megabyte at a time, however evenly its own client reads.
DOWNLOAD_STALL_SECONDS = 60

_stalls = Stalls()


class Connection(H11Protocol):
    """Drops a client that takes more than ten seconds to send a request or to make room for an answer.

    One that keeps a long body or answer moving is given more time.
    """

    _sending: asyncio.TimerHandle | None = None
    _reading: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Or the kernel takes megabytes for a client that does not read, and we make them all.
        line = transport.get_extra_info("socket")
        with suppress(OSError, AttributeError):  # Some builds of Python lack the option.
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 2 * BODY_BYTES)
        # A proxy may open a connection before it has a request for it.
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, transport.close)

    def handle_events(self) -> None:
        super().handle_events()
        state = self.conn.their_state
        unfinished = state is h11.SEND_BODY or (state is h11.IDLE and bool(self.conn.trailing_data[0]))
        if unfinished and self._sending is None:
            self._sending = self.loop.call_later(STALL_SECONDS, self._check_progress)
        elif not unfinished and self._sending is not None:
            self._sending.cancel()
            self._sending = None
        if state is h11.IDLE and not unfinished and self.timeout_keep_alive_task is None:
            self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, self.transport.close)

    def _check_progress(self) -> None:
        call: Any = (self.scope or {}).get("call")
        if call and call.progress >= LEAST_PROGRESS_BYTES:
            call.progress = 0
            self._sending = self.loop.call_later(STALL_SECONDS, self._check_progress)
        else:
            self.transport.abort()

    def pause_writing(self) -> None:
        super().pause_writing()
        call: Any = (self.scope or {}).get("call")
        self._await_reading(DOWNLOAD_STALL_SECONDS if call and call.is_download else STALL_SECONDS)
        # What is left of an answer keeps all of it in memory.
        size = max(self.transport.get_write_buffer_size(), BODY_BYTES)
        _stalls.begin(self.transport, owner_of(call.lane) if call else "", size)

    def _await_reading(self, seconds: int) -> None:
        before, deadline = self._untaken(), self.loop.time() + seconds

        def check() -> None:
            if self._untaken() <= before - LEAST_PROGRESS_BYTES:
                self._await_reading(seconds)
            elif deadline - self.loop.time() > STALL_SECONDS / 2:
                self._reading = self.loop.call_later(STALL_SECONDS, check)
            else:
                self.transport.abort()

        self._reading = self.loop.call_later(STALL_SECONDS, check)

    def _untaken(self) -> int:
        """The kernel's share counts, since it asks us for more only after hundreds of kilobytes have gone."""
        queued = 0
        with suppress(OSError, ValueError):  # Only Linux tells, and only while the socket is open.
            line = self.transport.get_extra_info("socket").fileno()
            (queued,) = struct.unpack("i", fcntl.ioctl(line, termios.TIOCOUTQ, bytes(4)))
        return queued + self.transport.get_write_buffer_size()

    def resume_writing(self) -> None:
        super().resume_writing()
        _stalls.end(self.transport)
        if self._reading is not None:
            self._reading.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._sending, self._reading, self.timeout_keep_alive_task):
            if timer is not None:
                timer.cancel()
        _stalls.end(self.transport)
        super().connection_lost(exc)

    def shutdown(self) -> None:
        if worker := self.app_state.get("worker"):
            worker.waiters.close()
        super().shutdown()

    def send_400_response(self, msg: str) -> None:
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            answer = refusal_answer(Refusal(Code.INVALID_REQUEST, "The request is not valid HTTP/1.1."))
            headers = [*answer.raw_headers, *STANDARD_HEADERS, (b"connection", b"close")]
            head = h11.Response(status_code=400, headers=headers, reason=b"Bad Request")
            self.transport.write(self.conn.send(head) + self.conn.send(h11.Data(bytes(answer.body))))
        self.transport.close()

    def _unsupported_upgrade_warning(self) -> None:
        """Java's client offers `Upgrade: h2c` with every request. Declining is not worth a line."""


SERVER_OPTIONS: dict[str, Any] = {
    # h11, because httptools loses the body of a request that offers an upgrade.
    "http": Connection,
    "ws": "none",
    # Longer than a proxy keeps an idle connection, so that it never reuses one that we are closing.
    "timeout_keep_alive": 130,
    "timeout_graceful_shutdown": 5,
    "timeout_worker_healthcheck": 20,
    "proxy_headers": False,
    "server_header": False,
    "access_log": False,
    "log_config": None,
    "lifespan": "on",
}
