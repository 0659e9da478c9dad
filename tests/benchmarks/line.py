"""The least client that can send `wire`'s requests, so that the load costs little to make."""

import asyncio
import re
import resource
import time
from collections import deque
from contextlib import closing
from math import inf

from tests.benchmarks.wire import UNIQUE

# The default of `jdk.httpclient.keepalive.timeout`.
KEEP_IDLE_SECONDS = 30

# A fleet that falls behind opens ever more connections, and must leave the benchmark files to report that.
_SPARE_FILES = 200

_UNIQUE = UNIQUE.encode()
_LENGTH = re.compile(rb"content-length: (\d+)")


class _Connection(asyncio.Protocol):
    _open = _opening = 0

    @classmethod
    async def to(cls, port):
        if cls._open + cls._opening + _SPARE_FILES > resource.getrlimit(resource.RLIMIT_NOFILE)[0]:
            raise OSError("The generator has no more files.")
        cls._opening += 1
        try:
            return (await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", port))[1]
        finally:
            cls._opening -= 1

    def connection_made(self, transport):
        _Connection._open += 1
        self.transport, self._loop = transport, asyncio.get_running_loop()
        self._answer, self._alarm_at = None, inf

    def ask(self, data, deadline):
        self._received, self._answer, self._deadline = b"", self._loop.create_future(), deadline
        self.transport.write(data)
        self._set_alarm()
        return self._answer

    def _set_alarm(self):
        """Timers are dear, so one that is already set serves the requests that follow."""
        if self._deadline < self._alarm_at:
            self._alarm_at = self._deadline
            self._loop.call_later(self._deadline - time.monotonic(), self._ring)

    def _ring(self):
        self._alarm_at = inf
        if self._answer.done():
            return
        if time.monotonic() < self._deadline:
            self._set_alarm()
        else:
            self._answer.set_exception(TimeoutError())

    def data_received(self, data):
        self._received += data
        head, gap, body = self._received.partition(b"\r\n\r\n")
        if gap and len(body) >= int(_LENGTH.search(head)[1]) and not self._answer.done():
            self._answer.set_result((int(head[9:12]), head, body))

    def connection_lost(self, error):
        _Connection._open -= 1
        if self._answer and not self._answer.done():
            self._answer.set_exception(error or EOFError())


class Line:
    """A gateway's connections, pooled as in Java 25's `jdk.internal.net.http.ConnectionPool`.

    It takes the one that has been idle longest, and opens another when all are busy. It drops one that the
    relay has closed or that has been idle for 30 s. Java would also repeat a GET whose connection closed
    with no answer, but here that is an error.
    """

    sent = 0

    def __init__(self, port):
        self._port = port
        self._idle = deque()

    async def send(self, data, patience=inf):
        """Return the status, the head and the body, or raise `TimeoutError` after `patience` seconds."""
        deadline = time.monotonic() + patience
        Line.sent += 1
        data = data.replace(_UNIQUE, b"%024d" % Line.sent)
        connection = self._take_idle()
        if not connection:
            async with asyncio.timeout(None if patience == inf else patience):
                connection = await _Connection.to(self._port)
        try:
            answer = await connection.ask(data, deadline)
        except BaseException:
            connection.transport.close()
            raise
        self._idle.append((connection, time.monotonic() + KEEP_IDLE_SECONDS))
        return answer

    def _take_idle(self):
        while self._idle:
            connection, kept_until = self._idle.popleft()
            if time.monotonic() < kept_until and not connection.transport.is_closing():
                return connection
            connection.transport.close()
        return None

    def close(self):
        while self._idle:
            self._idle.pop()[0].transport.close()


class FreshLine:
    """A new connection for each request, as the project's own client and hooks make."""

    def __init__(self, port):
        self._port = port

    async def send(self, data, patience=inf):
        with closing(Line(self._port)) as line:
            return await line.send(data, patience)
