"""One request, as a route sees it: a requester, with the secret and the input that HTTP brought."""

import json
import re
from collections.abc import AsyncIterator
from typing import NoReturn
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope

from relay.server.platform.requester import Requester
from relay.server.platform.secret_hash import digest
from relay.server.platform.shapes import BODY_BYTES, SECRET_PATTERN, Digits, Input, Natural, parse
from relay.server.platform.traffic import network_of
from relay.shared import keys
from relay.shared.errors import Code, FailedAttempt, Refusal

_BEARER = re.compile(f"(?i:bearer) +({SECRET_PATTERN})".encode())
_KEY = re.compile(rf"(?i:bearer) +({keys.SECRET})(?:\.[A-Za-z0-9_.-]*)?".encode())
_JSON = re.compile(rb'application/json\s*(;\s*charset="?utf-?8"?\s*)?;?', re.IGNORECASE)


class _Number(Input):
    value: Digits[Natural]


class Call(Request, Requester):
    secret = ""
    answer_headers: dict[str, str] | None = None
    # How much of a long body has been read since the connection last looked.
    progress = 0
    # Its answer is a file, which a slow reader could not resume.
    is_download = False

    def __init__(self, scope: Scope, receive: Receive) -> None:
        super().__init__(scope, receive)
        self.worker = scope["state"]["worker"]
        self.raw_headers: dict[bytes, bytes] = dict(scope["headers"])
        scope["call"] = self

    @property
    def address(self) -> str:
        return self.client.host if self.client else ""

    @property
    def network(self) -> str:
        return network_of(self.address)

    def present_secret(self) -> None:
        given = self.raw_headers.get(b"authorization", b"")
        bearer = _BEARER.fullmatch(given) or _KEY.fullmatch(given)
        if bearer is None:
            if keys.PREFIX.encode() in given:
                raise FailedAttempt(
                    Code.UNAUTHORIZED, "Send 'Authorization: Bearer KEY', with the whole key."
                )
            message = "Send 'Authorization: Bearer SECRET', where SECRET is 43 to 128 of A-Za-z0-9_-."
            raise FailedAttempt(Code.UNAUTHORIZED, message)
        self.secret = bearer[1].decode()
        self.credential = digest(self.secret)
        traffic = self.worker.traffic
        if lane := traffic.lanes.get(self.credential):
            traffic.requests.take(self.credential)
        self.lane = lane or self.network

    async def gone(self) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass

    def query_values(self) -> dict[str, str]:
        try:
            pairs = parse_qsl(self.scope["query_string"].decode(), keep_blank_values=True, errors="strict")
        except UnicodeDecodeError:
            raise Refusal(Code.INVALID_REQUEST, "The query is not valid UTF-8.") from None
        values = dict(pairs)
        if len(values) != len(pairs):
            raise Refusal(Code.INVALID_REQUEST, "A query parameter is repeated.")
        return values

    def list_header(self, name: bytes) -> bytes:
        """A header whose value is a list, which a client or a proxy may spread over several lines."""
        if name not in self.raw_headers:
            return b""
        return b",".join(value for each, value in self.scope["headers"] if each == name)

    def number_header(self, name: str) -> int | None:
        value = self.raw_headers.get(name.lower().encode())
        return None if value is None else parse(_Number, {"value": value.decode("latin-1")}, name).value

    async def bounded_body(self, advice: str = "") -> bytes:
        length = self.raw_headers.get(b"content-length")
        if length is None and b"transfer-encoding" not in self.raw_headers:
            return b""
        if length is not None and int(length) > BODY_BYTES:
            _too_large(advice)
        body = bytearray()
        while (message := await self._receive())["type"] == "http.request":
            body += message["body"]
            if len(body) > BODY_BYTES:
                _too_large(advice)
            if not message["more_body"]:
                return bytes(body)
        raise ClientDisconnect

    async def long_body(self) -> AsyncIterator[bytes]:
        """A body that may take as long as it needs, so long as it keeps coming."""
        async for chunk in self.stream():
            self.progress += len(chunk)
            yield chunk

    def json_value(self, body: bytes) -> object:
        if not _JSON.fullmatch(self.raw_headers.get(b"content-type", b"")):
            raise Refusal(Code.INVALID_REQUEST, "Content-Type must be application/json, in UTF-8.")
        try:
            return _DECODER.decode(body.decode("utf-8-sig"))
        except UnicodeDecodeError:
            fault = "is not valid UTF-8"
        except json.JSONDecodeError as error:
            fault = f"is not valid JSON at line {error.lineno}, column {error.colno}" if body else "is empty"
        except ValueError:
            fault = "has a number that is too long, or NaN or Infinity"
        except RecursionError:
            fault = "is nested too deeply"
        raise Refusal(Code.INVALID_REQUEST, f"The body {fault}.")


def _too_large(advice: str) -> NoReturn:
    raise Refusal(Code.TOO_LARGE, f"A request can hold {BODY_BYTES:,} bytes. {advice}".strip())


def _number(literal: str) -> float:
    """JSON has one type of number, so 1.0 is the integer 1."""
    value = float(literal)
    return int(value) if value.is_integer() else value


def _no_constant(literal: str) -> NoReturn:
    raise ValueError(literal)


_DECODER = json.JSONDecoder(parse_float=_number, parse_constant=_no_constant)
