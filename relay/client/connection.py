"""JSON calls to a relay, on http.client so that commands and hooks start quickly."""

import io
import json
import os
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, IncompleteRead
from typing import IO, Any
from urllib.parse import urlencode

from relay.client import idle_connections, known_relays, network, old_relay
from relay.client.dial import Way, dial
from relay.client.errors import RelayError, Unreachable, refusal
from relay.client.home import Home
from relay.shared.errors import CAUSE_HEADER

Body = bytes | IO[bytes] | None

_PIECE_BYTES = 2**16
_CLOSED = (ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError)


class Connection:
    """Safe to share between threads. Sockets are kept for the whole process, so there is nothing to close."""

    def __init__(
        self,
        origin: str,
        token: str,
        *,
        timeout: float = 30,
        token_source: str | None = None,
        home: Home | None = None,
        fingerprint: str | None = None,
    ) -> None:
        """`token_source` says where the token came from, for when the relay does not accept it.

        `home` remembers how the relay is reached and trusted. A key brings its own `fingerprint`.
        """
        self.origin = origin
        self._token = token
        self._token_source = token_source
        self._timeout = timeout
        self._home = home
        self._fingerprint = fingerprint
        # The sockets of calls under way, each with its process. Whoever pops one decides what becomes of it.
        self._busy: dict[socket.socket, int] = {}
        self.aborted = False

    def abort(self) -> None:
        """From another thread, end the calls that await their answers, and any that follow."""
        self.aborted = True
        for line in self._busy.copy():
            if self._busy.pop(line, None) == os.getpid():
                with suppress(OSError):
                    # A TLS socket's own method would first stop encrypting what its thread still sends.
                    socket.socket.shutdown(line, socket.SHUT_RDWR)

    def get(self, path: str, **query: str | int | None) -> Any:
        return self.call("GET", path, query=query)

    def post(self, path: str, body: object = None, *, repeatable: bool = False) -> Any:
        return self.call("POST", path, body, repeatable=repeatable)

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = False,
    ) -> Any:
        """Return the answer's JSON. Query parameters that are None are left out.

        A write is sent only once, unless it has an idempotency key or is `repeatable`.
        """
        repeatable |= isinstance(body, dict) and bool(body.get("idempotency_key"))
        data = None
        if body is not None:
            headers = {**(headers or {}), "Content-Type": "application/json"}
            # A lone surrogate becomes its JSON escape, for the relay to refuse by name.
            data = json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        return self._answer(method, path, data, query or {}, headers or {}, repeatable)

    def upload(self, path: str, file: IO[bytes], **query: str) -> Any:
        """Post the whole of a file as the body."""
        headers = {
            "Content-Type": "application/octet-stream",
            "Content-Length": str(file.seek(0, io.SEEK_END)),
        }
        file.seek(0)
        return self._answer("POST", path, file, query, headers)

    def _answer(
        self,
        method: str,
        path: str,
        body: Body,
        query: Mapping[str, object],
        headers: Mapping[str, str],
        repeatable: bool = False,
    ) -> Any:
        with self._exchange(method, path, body, query, headers, repeatable) as response:
            content = response.read()
        try:
            return json.loads(content)
        except ValueError:
            raise self._not_a_relay(200) from None

    def lines(self, path: str) -> Iterator[bytes]:
        """A long answer as it arrives, in whole lines. HTTP's framing tells if it is cut short."""
        with self._exchange("GET", path, None, {}, {}) as response:
            rest = b""
            # The response's own lines would end quietly at a missing chunk.
            with suppress(IncompleteRead):
                while piece := response.read1(_PIECE_BYTES):
                    *whole, rest = (rest + piece).split(b"\n")
                    yield from (line + b"\n" for line in whole)
                if not (rest or response.length):
                    return
        raise Unreachable(
            f"The answer was cut short. Check the log and the proxy of {self.origin}, and try again."
        )

    def pieces(self, path: str) -> Iterator[bytes]:
        """An answer that has no lines, as it arrives."""
        with self._exchange("GET", path, None, {}, {}) as response:
            while piece := response.read(_PIECE_BYTES):
                yield piece

    @contextmanager
    def _exchange(
        self,
        method: str,
        path: str,
        body: Body,
        query: Mapping[str, object],
        headers: Mapping[str, str],
        repeatable: bool = False,
    ) -> Iterator[HTTPResponse]:
        given = {name: value for name, value in query.items() if value is not None}
        parts = [old_relay.needs(method, path), urlencode(given, errors="backslashreplace")]
        parameters = "&".join(filter(None, parts))
        headers = {**headers, "Authorization": f"Bearer {self._token}", "User-Agent": "council-relay"}
        request = (method, path + (f"?{parameters}" if parameters else ""), body, headers)
        way = known_relays.way_to(self.origin, self._home, self._fingerprint)
        repeatable |= method == "GET"
        age = idle_connections.KEPT_SECONDS if repeatable else idle_connections.FRESH_SECONDS
        kept = idle_connections.take(way, age)
        while True:
            opened, response = kept or dial(way, self._timeout), None
            try:
                with self._send(way, opened, *request) as response:
                    old_relay.check(self.origin, path, response)
                    if response.status == 200:
                        yield response
                        return
                    refused = self._refusal(response)
                raise refused
            except (OSError, HTTPException) as error:
                if not self.aborted:
                    # What broke this one, such as a change of network, has broken the others unseen.
                    idle_connections.close(self.origin)
                was_closed = kept and response is None and isinstance(error, _CLOSED)
                if self.aborted or not (was_closed and repeatable):
                    # A remembered proxy may not have been the way taken.
                    proxy = None if way.proxy_is_remembered else way.proxy
                    raise network.explain(error, self.origin, proxy) from None
            kept = None

    @contextmanager
    def _send(
        self,
        way: Way,
        opened: HTTPConnection,
        method: str,
        target: str,
        body: Body,
        headers: Mapping[str, str],
    ) -> Iterator[HTTPResponse]:
        """Afterwards `opened` is kept if the request and its answer both passed whole, and closed if not."""
        line, is_sent, is_whole = opened.sock, False, False
        self._busy[line] = os.getpid()
        try:
            if self.aborted:
                raise ConnectionAbortedError("the call was given up")
            line.settimeout(self._timeout)
            # A long body may be refused, and the line closed, before it is all sent. The answer says why.
            with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
                opened.request(method, target, body, headers)
                is_sent = True
            with opened.getresponse() as response:
                yield response
                is_whole = is_sent and response.isclosed() and not response.will_close
        finally:
            if self._busy.pop(line, None) == os.getpid() and is_whole:
                idle_connections.keep(way, opened)
            else:
                opened.close()

    def _refusal(self, response: HTTPResponse) -> RelayError:
        status, content, retry_after = response.status, response.read(), response.getheader("Retry-After", "")
        try:
            error = json.loads(content)["error"]
            refused = refusal(
                status, error["code"], error["message"], int(retry_after) if retry_after.isdecimal() else 0
            )
        except (ValueError, KeyError, TypeError):
            return self._not_a_relay(status)
        refused.cause = response.getheader(CAUSE_HEADER)
        if status in (401, 403) and self._token_source:
            refused.add_note(f"The token for {self.origin} came from {self._token_source}.")
        return refused

    def _not_a_relay(self, status: int) -> Unreachable:
        return Unreachable(
            f"{self.origin} answered {status}, but not as a relay does. Check the address and its proxy."
        )
