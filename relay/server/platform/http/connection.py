"""What happens on a socket below the application, and the uvicorn options that go with it."""

import asyncio
import fcntl
import math
import socket
import struct
import termios
from contextlib import suppress
from time import monotonic
from typing import Any
from urllib.parse import unquote

from uvicorn.protocols.http.flow_control import CLOSE_HEADER, HIGH_WATER_LIMIT, FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from relay.server.platform.db.gate import owner_of
from relay.server.platform.http.answers import STANDARD_HEADERS, refusal_answer
from relay.server.platform.http.exchange import Exchange, answer_head
from relay.server.platform.http.parser import (
    EMPTY_LINES,
    ChunkedBody,
    Head,
    Malformed,
    SizedBody,
    end_of_head,
)
from relay.server.platform.http.stalls import Stalls
from relay.server.platform.shapes import BODY_BYTES
from relay.shared.errors import Code, Refusal

STALL_SECONDS = 10
# A long body or answer has that long again whenever this much of it has passed.
LEAST_PROGRESS_BYTES = 10_000
# A proxy takes up to a megabyte at a time, however evenly its own client reads.
DOWNLOAD_STALL_SECONDS = 60

_MALFORMED = (
    "The request is not valid HTTP/1.1. It needs one Host, at most one length, a percent-encoded URL "
    "and headers under 16 KiB."
)

_stalls = Stalls()


class _Flow(FlowControl):
    """Has an event to wait for only while writing is paused, which it seldom is."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self.read_paused = self.write_paused = False
        # Received and not yet parsed: part of a head, or requests that wait for the answer before them.
        self.unread = b""

    def pause_writing(self) -> None:
        if not self.write_paused:
            self._is_writable_event = asyncio.Event()
        super().pause_writing()

    def resume_reading(self) -> None:
        """A request resumes reading whenever it listens, which must not let those behind it pile up."""
        if self.read_paused and len(self.unread) <= HIGH_WATER_LIMIT:
            super().resume_reading()


class Connection(HttpToolsProtocol):
    """Serves one request at a time, and reads the next only once that is answered.

    Drops a client that takes more than ten seconds to send a request or to make room for an answer.
    One that keeps a long body or answer moving is given more time.
    """

    # A worker has thousands. With these in its dictionary too, each would be a quarter larger.
    __slots__ = ("_alarm", "_alarm_at", "_body", "_due", "_empty_lines", "_reading", "_searched", "_sending")

    flow: _Flow

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # uvicorn's own way of reading requests, which would only take memory.
        self.parser = self.pipeline = None  # type: ignore[assignment]
        # The body that is still arriving.
        self._body: SizedBody | ChunkedBody | None = None
        # How much of an unfinished head is known not to hold its end.
        self._searched = 0
        # How many have been skipped since the last head.
        self._empty_lines = 0
        # Whether `_due` is the time to finish a request by, and not the time to begin one by.
        self._sending = False
        self._due = self._alarm_at = math.inf
        self._alarm: asyncio.TimerHandle | None = None
        self._reading: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = _Flow(transport)
        # Or the kernel takes megabytes for a client that does not read, and we make them all.
        line = transport.get_extra_info("socket")
        with suppress(OSError, AttributeError):  # Some builds of Python lack the option.
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 2 * BODY_BYTES)
        # A proxy may open a connection before it has a request for it.
        self._allow(self.timeout_keep_alive)

    @property
    def _answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def data_received(self, data: bytes) -> None:
        try:
            self.flow.unread = unread = self._parse(self.flow.unread + data)
        except Malformed:
            self._refuse()
            return
        answering = self._answering
        if self._body or (unread and not answering):
            if not self._sending:
                self._sending = True
                self._allow(STALL_SECONDS)
        elif answering:
            self._due = math.inf
            if unread:
                self.flow.pause_reading()
        else:
            self._allow(self.timeout_keep_alive)

    def _parse(self, data: bytes) -> bytes:
        """Take what can be used now, and return the rest."""
        while data:
            cycle = self.cycle
            if self._body:
                content, rest = self._body.take(data)
                if not cycle.response_complete and (content or rest is not None):
                    cycle.body += content
                    cycle.more_body = rest is None
                    cycle.message_event.set()
                    if len(cycle.body) > HIGH_WATER_LIMIT:
                        self.flow.pause_reading()
                if rest is None:
                    return b""
                data, self._body, self._sending = rest, None, False
            elif data.startswith((b"\r\n", b"\n")) and self._empty_lines < EMPTY_LINES:
                # It begins no request, so the connection is as idle as it was.
                data, self._sending = data.partition(b"\n")[2], False
                self._empty_lines += 1
            elif self._answering or data == b"\r":
                break
            elif end := end_of_head(data, self._searched):
                self._begin(Head(data[:end]))
                data, self._searched, self._empty_lines = data[end:], 0, 0
            else:
                self._searched = len(data)
                break
        return data

    def _begin(self, head: Head) -> None:
        path, _, query = head.target.partition(b"?")
        self.scope = {
            "type": "http",
            "asgi": {"version": self.asgi_version, "spec_version": "2.3"},
            "http_version": head.version.decode(),
            "server": self.server,
            "client": self.client,
            "scheme": self.scheme or "http",
            "method": head.method.decode(),
            "root_path": "",
            "path": unquote(path.decode()),
            "raw_path": path,
            "query_string": query,
            "headers": head.headers,
            "state": self.app_state.copy(),
        }
        self.cycle = cycle = Exchange(
            self.scope,
            self.transport,
            self.flow,
            self.logger,
            self.access_logger,
            False,
            self.server_state.default_headers,
            asyncio.Event(),
            head.expects_continue,
            head.keep_alive and monotonic() < self.deadline,
            self.on_response_complete,
        )
        self._body = head.body
        if head.body is None:
            cycle.more_body = self._sending = False
            cycle.message_event.set()
        self._start_asgi_task(cycle, self.app)

    def on_response_complete(self) -> None:
        self.server_state.total_requests += 1
        if self.transport.is_closing():
            return
        if not self._body:
            # What thousands of idle connections keep is memory, and work for the garbage collector.
            self.cycle = self.scope = None  # type: ignore[assignment]
        if self.flow.unread:
            self.data_received(b"")
        elif not self._body:
            self._allow(self.timeout_keep_alive)
        if self.flow.read_paused and not (self._answering and self.flow.unread):
            self.flow.resume_reading()

    def _refuse(self) -> None:
        self.logger.warning("Invalid HTTP request received.")
        if not (self._body and self.cycle.response_started):
            answer = refusal_answer(Refusal(Code.INVALID_REQUEST, _MALFORMED))
            head = answer_head(400, [*answer.raw_headers, *STANDARD_HEADERS, CLOSE_HEADER])
            self.transport.write(head + answer.body)
        if self._body:
            self.cycle.disconnected = True
        self.transport.close()

    def _allow(self, seconds: float) -> None:
        """An alarm that is too early is left to ring, which spares each request a timer of its own."""
        self._due = monotonic() + seconds
        if self._due < self._alarm_at:
            if self._alarm is not None:
                self._alarm.cancel()
            self._alarm, self._alarm_at = self.loop.call_later(seconds, self._ring), self._due

    def _ring(self) -> None:
        self._alarm_at = math.inf
        call: Any = (self.scope or {}).get("call")
        if (left := self._due - monotonic()) > 0:
            if left < math.inf:
                self._allow(left)
        elif not self._sending:
            self.transport.close()
        elif call and call.progress >= LEAST_PROGRESS_BYTES:
            call.progress = 0
            self._allow(STALL_SECONDS)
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
        for timer in (self._alarm, self._reading):
            if timer is not None:
                timer.cancel()
        _stalls.end(self.transport)
        super().connection_lost(exc)

    def shutdown(self) -> None:
        if worker := self.app_state.get("worker"):
            worker.waiters.close()
        super().shutdown()


SERVER_OPTIONS: dict[str, Any] = {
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
