"""JSON calls to a relay, on http.client so that commands and hooks start quickly."""

import io
import json
import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, IncompleteRead
from typing import IO, Any
from urllib.parse import urlencode, urlsplit

from relay.client import certificates, network, old_relay
from relay.client.errors import RelayError, Unreachable, refusal
from relay.shared.errors import CAUSE_HEADER

Body = bytes | IO[bytes] | None

_PIECE_BYTES = 2**16


class Connection:
    def __init__(
        self, origin: str, token: str, *, timeout: float = 30, token_source: str | None = None
    ) -> None:
        """`token_source` says where the token came from, for when the relay does not accept it."""
        self.origin = origin
        self._token = token
        self._token_source = token_source
        self._timeout = timeout
        self._latest: HTTPConnection | None = None
        self.aborted = False

    @cached_property
    def _proxy(self) -> network.Proxy | None:
        return network.proxy_for(self.origin)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return certificates.tls_context()

    def _open(self) -> HTTPConnection:
        target, proxy = urlsplit(self.origin), self._proxy
        if target.scheme != "https":
            return HTTPConnection(target.netloc, timeout=self._timeout)
        address = proxy.address if proxy else target.netloc
        opened = HTTPSConnection(address, timeout=self._timeout, context=self._tls)
        if proxy:
            opened.set_tunnel(target.netloc, headers=proxy.headers)
        return opened

    def abort(self) -> None:
        """From another thread, end the call that awaits its answer, and any that follow."""
        self.aborted = True
        if self._latest and (opened := self._latest.sock):
            with suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)

    def get(self, path: str, **query: str | int | None) -> Any:
        return self.call("GET", path, query=query)

    def post(self, path: str, body: object = None) -> Any:
        return self.call("POST", path, body)

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """Return the answer's JSON. Query parameters that are None are left out."""
        data = None
        if body is not None:
            headers = {**(headers or {}), "Content-Type": "application/json"}
            # A lone surrogate becomes its JSON escape, for the relay to refuse by name.
            data = json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        return self._answer(method, path, data, query or {}, headers or {})

    def upload(self, path: str, file: IO[bytes], **query: str) -> Any:
        """Post the whole of a file as the body."""
        headers = {
            "Content-Type": "application/octet-stream",
            "Content-Length": str(file.seek(0, io.SEEK_END)),
        }
        file.seek(0)
        return self._answer("POST", path, file, query, headers)

    def _answer(
        self, method: str, path: str, body: Body, query: Mapping[str, object], headers: Mapping[str, str]
    ) -> Any:
        with self._exchange(method, path, body, query, headers) as response:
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
        self, method: str, path: str, body: Body, query: Mapping[str, object], headers: Mapping[str, str]
    ) -> Iterator[HTTPResponse]:
        given = {name: value for name, value in query.items() if value is not None}
        parts = [old_relay.needs(method, path), urlencode(given, errors="backslashreplace")]
        parameters = "&".join(filter(None, parts))
        headers = {**headers, "Authorization": f"Bearer {self._token}", "User-Agent": "council-relay"}
        try:
            with closing(self._open()) as opened:
                self._latest = opened
                opened.connect()
                if self.aborted:
                    raise ConnectionAbortedError("the call was given up")
                # A long body may be refused, and the line closed, before it is all sent. The answer says why.
                with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
                    opened.request(method, path + (f"?{parameters}" if parameters else ""), body, headers)
                with opened.getresponse() as response:
                    old_relay.check(self.origin, path, response)
                    if response.status != 200:
                        raise self._refusal(response)
                    yield response
        except (OSError, HTTPException) as error:
            raise network.explain(error, self.origin, self._proxy) from None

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
