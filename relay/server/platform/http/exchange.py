"""One request's answer, written to its socket."""

import socket
import struct
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.flow_control import CLOSE_HEADER
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, RequestResponseCycle

_CONTROLS = bytes([*range(9), *range(10, 32), 127])


def answer_head(status: int, headers: Sequence[tuple[bytes, bytes]]) -> bytes:
    lines = b"\r\n".join([*map(b": ".join, headers), b"\r\n"])
    # The only control characters are the line ends that were just put in.
    if len(lines) - len(lines.translate(None, _CONTROLS)) != 2 * len(headers) + 2:
        raise RuntimeError("A header of the answer has a control character.")
    return STATUS_LINE[status] + lines


class Exchange(RequestResponseCycle):
    """An answer of known length goes out in one write, where uvicorn's would take two."""

    _head = b""
    _has_body = True
    _ends_by_closing = False
    # How much of the declared length is still to come.
    _owed: int | None = None

    async def send(self, message: Any) -> None:
        if self.flow.write_paused and not self.disconnected:
            await self.flow.drain()
        if self.disconnected:
            return
        expected = "http.response.body" if self.response_started else "http.response.start"
        if message["type"] != expected or self.response_complete:
            raise RuntimeError(f"The ASGI message {message['type']} is out of order.")
        if not self.response_started:
            self._start(message["status"], [*self.default_headers, *message.get("headers", ())])
            return
        body, more = message.get("body", b""), message.get("more_body", False)
        if not self._has_body:
            body = b""
        elif self._owed is not None:
            self._owed -= len(body)
            if self._owed < 0 or (self._owed and not more):
                raise RuntimeError("The answer is not as long as its Content-Length.")
        elif self.chunked_encoding:
            body = (b"%x\r\n%b\r\n" % (len(body), body) if body else b"") + (b"" if more else b"0\r\n\r\n")
        if self._head:
            body, self._head = self._head + body, b""
        if body:
            self.transport.write(body)
        if not more:
            self.response_complete = True
            self.message_event.set()
            if self._ends_by_closing:
                self._reset_on_close(False)
            if not self.keep_alive:
                self.transport.close()
            self.on_response()

    def _start(self, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        named = dict(headers)
        length = named.get(b"content-length")
        empty = status in (204, 304)
        if length is not None:
            self._owed = int(length)
        elif not empty and self.scope["http_version"] >= "1.1":
            self.chunked_encoding = True
            headers.append((b"transfer-encoding", b"chunked"))
        elif not empty:
            # An older client, as nginx is by default, reads until the connection closes. Only a reset tells
            # it that the answer is cut short.
            self._ends_by_closing = True
            self._reset_on_close(True)
        if named.get(b"connection") == b"close":
            self.keep_alive = False
        elif not self.keep_alive:
            headers = [*(header for header in headers if header[0] != b"connection"), CLOSE_HEADER]
        head = answer_head(status, headers)
        self._has_body = not empty and self.scope["method"] != "HEAD"
        self.response_started, self.waiting_for_100_continue = True, False
        if length is None and not empty:
            # A stream may have nothing to say for a long time.
            self.transport.write(head)
        else:
            self._head = head

    def _reset_on_close(self, resets: bool) -> None:
        with suppress(OSError, AttributeError):  # The client has gone.
            line = self.transport.get_extra_info("socket")
            line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", resets, 0))
